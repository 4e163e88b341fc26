// As model.test.ts and damage.test.ts, with schedules that wait for each other and a relay that lags.
// UPSTREAM_SEEDS=200 tries more seeds, and UPSTREAM_SEED=7 repeats one.
import { expect, test } from 'vitest';
import { MINUTE } from '#core';
import { DAMAGE } from './model/damage.js';
import { drain, expireHistory } from './model/drain.js';
import { SCHEDULES } from './model/inputs.js';
import { apply, OPERATIONS } from './model/operations.js';
import { createRandom } from './model/random.js';
import { Simulation } from './model/simulation.js';
import { applyAfter, UPSTREAM_OPERATIONS, UpstreamRules } from './model/upstreams.js';
import { privateRedis } from './support/private-redis.js';

const { UPSTREAM_SEED, UPSTREAM_SEEDS = 4 } = process.env;
const SEEDS = UPSTREAM_SEED
  ? [Number(UPSTREAM_SEED)]
  : Array.from({ length: Number(UPSTREAM_SEEDS) }, (_, index) => index + 1);

const ALL = [...OPERATIONS.filter((operation) => operation !== apply), ...UPSTREAM_OPERATIONS];
const KINDS = ['a deleted key', 'a deleted entry', 'a spoilt record', 'a key of another type'];

const redis = privateRedis();

test.each(SEEDS.map((seed) => ({ seed, damages: seed % 2 === 0 })))(
  'no tick starts before its upstreams or is left waiting: seed $seed, damage $damages',
  async ({ seed, damages }) => {
    const random = createRandom(seed);
    const simulation = await Simulation.start(redis(), 2);
    const rules = new UpstreamRules();
    simulation.store.on('outcome', (outcome) => rules.note(outcome));
    const operate = async (count) => {
      for (let step = 0; step < count; step++) {
        await random.pick(ALL)(simulation, random);
        if (!simulation.damaged && !simulation.repaired)
          expect([...rules.check(simulation.state)]).toEqual([]);
      }
    };
    try {
      for (const index of SCHEDULES.keys()) await applyAfter(simulation, random, index);
      await operate(damages ? 80 : 200);
      expect(await simulation.damage()).toEqual([]);
      if (damages) {
        simulation.damaged = true;
        for (const kind of KINDS) {
          simulation.log.push(`${kind}: ${await DAMAGE[kind](simulation, random)}`);
          await operate(5);
        }
        await simulation.do('repair');
        expect(await simulation.damage()).toEqual([]);
        // After this long, a run whose answer was lost asks again.
        await simulation.do('advance', MINUTE);
      }
      // An upstream's tick that no producer has reached is rightly waited for.
      await simulation.do('produce');
      await drain(simulation);
      await expireHistory(simulation);
      expect(simulation.state.keyNames.filter((name) => name.startsWith('downstream'))).toEqual([]);
    } catch (error) {
      error.message += `\n\nUPSTREAM_SEED=${seed}, at the last of these:\n${simulation.log.join('\n')}`;
      throw error;
    } finally {
      await simulation.world.raw.flushdb();
    }
  },
);
