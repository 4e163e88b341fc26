// Damages a busy ledger at random. All operations must go on, and a repair must leave it sound.
// DAMAGE_SEEDS=500 tries more seeds, and DAMAGE_SEED=7 repeats one.
import { expect, test } from 'vitest';
import { MINUTE } from '#core';
import { DAMAGE } from './model/damage.js';
import { drain, expireHistory } from './model/drain.js';
import { WORKERS } from './model/inputs.js';
import { apply, OPERATIONS } from './model/operations.js';
import { createRandom } from './model/random.js';
import { Simulation } from './model/simulation.js';
import { privateRedis } from './support/private-redis.js';

const { DAMAGE_SEED, DAMAGE_SEEDS = 10 } = process.env;
const SEEDS = DAMAGE_SEED
  ? [Number(DAMAGE_SEED)]
  : Array.from({ length: Number(DAMAGE_SEEDS) }, (_, index) => index + 1);

const KINDS = Object.keys(DAMAGE);

const redis = privateRedis();

async function endLeases(simulation) {
  for (const { id } of WORKERS) await simulation.do('crash', id);
  for (let round = 0; round < 3; round++) {
    await simulation.do('advance', MINUTE);
    await simulation.do('sweep');
  }
}

test.each(SEEDS.map((seed) => ({ seed, kind: KINDS[seed % KINDS.length] })))(
  'work goes on after $kind, and a repair mends it: seed $seed',
  async ({ seed, kind }) => {
    const random = createRandom(seed);
    const simulation = await Simulation.start(redis(), seed % 4 === 0 ? 1 : 2);
    const operate = async (count) => {
      for (let step = 0; step < count; step++) await random.pick(OPERATIONS)(simulation, random);
    };
    try {
      await apply(simulation, random);
      await operate(40);
      expect(await simulation.damage()).toEqual([]);
      for (let round = 0; round < 3; round++) {
        simulation.damaged = true;
        for (let blow = 0; blow < 3; blow++) {
          simulation.log.push(`${kind}: ${await DAMAGE[kind](simulation, random)}`);
          await operate(random.pick([0, 3, 10]));
        }
        // Halves of several scripts can leave leases that contradict each other until they end.
        if (kind === 'half-applied scripts') await endLeases(simulation);
        await simulation.do('repair');
        expect(await simulation.damage()).toEqual([]);
        await operate(10);
      }
      await drain(simulation);
      await expireHistory(simulation);
    } catch (error) {
      error.message += `\n\nDAMAGE_SEED=${seed}, at the last of these:\n${simulation.log.join('\n')}`;
      throw error;
    } finally {
      await simulation.world.raw.flushdb();
    }
  },
);
