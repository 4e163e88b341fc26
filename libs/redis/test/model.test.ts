// Drives random operations, and after each checks that records, indexes and BullMQ's keys agree.
// MODEL_SEEDS=500 tries more seeds, and MODEL_SEED=7 repeats one.
import { expect, test } from 'vitest';
import { drain, expireHistory } from './model/drain.js';
import { apply, OPERATIONS } from './model/operations.js';
import { createRandom } from './model/random.js';
import { Simulation } from './model/simulation.js';
import { privateRedis } from './support/private-redis.js';

const { MODEL_SEED, MODEL_SEEDS = 12 } = process.env;
const SEEDS = MODEL_SEED
  ? [Number(MODEL_SEED)]
  : Array.from({ length: Number(MODEL_SEEDS) }, (_, index) => index + 1);

const OPERATIONS_A_SEED = 200;

const LEDGERS = [
  { name: 'format 2', format: 2 },
  { name: 'format 1', format: 1 },
  { name: 'format 1, upgraded half-way', format: 1, upgradeAt: OPERATIONS_A_SEED / 2 },
];

const redis = privateRedis();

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
