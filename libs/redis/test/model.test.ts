// Drives random operations, and after each checks that records, indexes and BullMQ's keys agree.
// MODEL_SEEDS=500 tries more seeds, and MODEL_SEED=7 repeats one.
import { expect, test } from 'vitest';
import { DAY, SECOND } from '#core';
import { CAPABLE, QUEUES, SCHEDULES, WORKERS } from './model/inputs.js';
import { apply, OPERATIONS } from './model/operations.js';
import { createRandom } from './model/random.js';
import { Simulation } from './model/simulation.js';
import { privateRedis } from './support/private-redis.js';

const { MODEL_SEED, MODEL_SEEDS = 12 } = process.env;
const SEEDS = MODEL_SEED
  ? [Number(MODEL_SEED)]
  : Array.from({ length: Number(MODEL_SEEDS) }, (_, index) => index + 1);

const OPERATIONS_A_SEED = 200;

/** Enough for the audit to look at a parked task again, and far from the hour after which its job does. */
const MAX_IDLE_ROUNDS = 3;
const MAX_ROUNDS = 300;

const LEDGERS = [
  { name: 'format 2', format: 2 },
  { name: 'format 1', format: 1 },
  { name: 'format 1, upgraded half-way', format: 1, upgradeAt: OPERATIONS_A_SEED / 2 },
];

const redis = privateRedis();

/** With no producer and one worker at which all succeeds, every run must come to its end. */
async function drain(simulation) {
  for (const { id } of WORKERS) if (id !== CAPABLE.id) await simulation.do('crash', id);
  for (let round = 0, idle = 0; simulation.state.tasks.size > 0; round++) {
    await simulation.do('heartbeat', CAPABLE.id, [], QUEUES);
    await simulation.do('sweep');
    for (const queue of QUEUES) {
      const reports = simulation.attemptsOf(CAPABLE.id, queue);
      await simulation.do('turn', CAPABLE.id, { queue, reports, slots: 50 });
    }
    const { tasks, key, now } = simulation.state;
    const times = [...tasks.values()].flatMap(
      ({ id, readyAt }) => readyAt ?? key('leases').get(id) ?? [],
    );
    idle = times.length > 0 ? 0 : idle + 1;
    if (idle > MAX_IDLE_ROUNDS || round > MAX_ROUNDS)
      throw new Error(`these wait for ever: ${JSON.stringify([...tasks.values()])}`);
    if (simulation.attemptsOf(CAPABLE.id).length === 0)
      await simulation.do('advance', idle > 0 ? SECOND : Math.max(Math.min(...times) - now, 0));
  }
}

async function expireHistory(simulation) {
  for (const name of SCHEDULES) await simulation.do('schedules', 'remove', name);
  await simulation.do('advance', 31 * DAY);
  await simulation.do('sweep');
  await simulation.do('sweep');
  expect([...simulation.state.runs.keys()]).toEqual([]);
}

test.each(SEEDS.map((seed) => ({ seed, ...LEDGERS[seed % LEDGERS.length] })))(
  'the ledger agrees with itself and with the queue, and drains: seed $seed in $name',
  async ({ seed, format, upgradeAt }) => {
    const random = createRandom(seed);
    const simulation = await Simulation.start(redis(), format);
    try {
      await apply(simulation, random);
      for (let step = 0; step < OPERATIONS_A_SEED; step++) {
        if (step === upgradeAt) await simulation.do('upgrade');
        await random.pick(OPERATIONS)(simulation, random);
      }
      await drain(simulation);
      await expireHistory(simulation);
      expect(simulation.state.format).toBe(upgradeAt ? 2 : format);
    } catch (error) {
      error.message += `\n\nMODEL_SEED=${seed}, at the last of these:\n${simulation.log.join('\n')}`;
      throw error;
    } finally {
      await simulation.world.raw.flushdb();
    }
  },
);
