// Redis refuses a command on a key of another type, and does not undo what came before it.
import { expect, test } from 'vitest';
import { MINUTE } from '#core';
import { planClaim } from '#engine';
import { claim, finishAndFetch, heartbeat, produce, sweep } from '#redis';
import {
  contentsOf,
  emptyLedger,
  failureOf,
  forEachKey,
  linesNamedBy,
  request,
} from './support/failures.js';
import { privateRedis } from './support/private-redis.js';
import { worker } from './support/worker.js';

const LATER = '2027-01-04T00:02:30Z';

const redis = privateRedis();

const turn = ({ home }, fields) =>
  finishAndFetch(home, worker, { queue: 'default', reports: [], ...fields });

/** Two runs are leased and two are ready, and a schedule has ticks to produce. */
async function busyLedger() {
  const world = await emptyLedger(redis());
  const { ledger, home } = world;
  await ledger.schedules.apply({ a: { cron: '* * * * *', job: 'work', labels: { team: 'x' } } });
  const runs = ['run_001', 'run_002', 'run_003', 'run_004'].map((id) => request(id));
  await home.call('enqueue', { runs });
  const { grants } = await turn(world, { token: 'first', slots: 2 });
  world.freeze(LATER);
  const { work } = await claim(home, { producer: 'p', leaseMs: 60 * MINUTE, limit: 10 });
  return { ...world, work, leases: grants.map(({ task, token }) => ({ task, token })) };
}

const output = { lines: [{ number: 1, json: '[1,0,"info","hi"]' }], keepFrom: 1 };

const SCRIPTS = {
  enqueue: ({ home }) =>
    home.call('enqueue', {
      runs: [
        request('run_005', { key: 'k', keyTtlMs: 60 * MINUTE, labels: { team: 'x' } }),
        request('run_006', { priority: 1, work: JSON.stringify({ payload: 'x'.repeat(600) }) }),
        request('run_007', { debounce: { key: 'd' }, delayMs: 1000 }),
      ],
    }),
  produce: ({ home, work, logger }) => produce(home, work.token, planClaim(work, logger)),
  'finish-and-fetch': (world) => {
    const [first, second] = world.leases;
    const reports = [
      { ...first, output },
      { ...second, cause: 'Error', action: 'FailJob' },
    ];
    return turn(world, { token: 'second', reports, slots: 2 });
  },
  heartbeat: ({ home, leases }) =>
    heartbeat(home, worker, [{ ...leases[0], output }], { idleQueues: ['default'] }),
  sweep: ({ home }) => sweep(home),
  cancel: ({ ledger }) => ledger.runs.cancel('run_003'),
  change: ({ ledger }) => ledger.schedules.pause('a'),
};

test.each(Object.keys(SCRIPTS))(
  '%s sets a key of the wrong type aside or writes nothing, whichever key it is',
  async (name) => {
    const world = await busyLedger();
    const { raw } = world;
    const [sound, dumps] = [
      await contentsOf(world),
      await forEachKey(world, (key) => raw.dumpBuffer(key)),
    ];
    await SCRIPTS[name](world);
    const done = await contentsOf(world);
    const runs = await world.runs();
    const written = Object.keys({ ...sound, ...done }).filter((key) => sound[key] !== done[key]);
    const types = await forEachKey(world, (key) => raw.type(key));

    const [refused, setAside, halfWritten] = [[], [], []];
    for (const key of written) {
      const reset = raw.pipeline().flushdb();
      for (const [one, dump] of Object.entries(dumps)) if (one !== key) reset.restore(one, 0, dump);
      await (types[key] === 'string' ? reset.sadd(key, 'x') : reset.set(key, 'x')).exec();
      const before = await contentsOf(world);

      const error = await failureOf(SCRIPTS[name](world));
      const after = await contentsOf(world);
      const copy = `${world.keys.base}set-aside:${key.slice(world.keys.base.length)}`;
      if (after[copy] !== undefined) {
        expect(after[copy]).toBe(before[key]);
        setAside.push(key);
        continue;
      }
      if (!error) {
        // It had only something to remove from the key, or something for a dashboard to show.
        const stored = await Promise.all(runs.map(({ id }) => world.ledger.runs.get(id)));
        expect(stored, key).toEqual(runs);
        continue;
      }
      refused.push(key);
      expect(error.message).toContain('WRONGTYPE');
      expect(linesNamedBy(error)[0]).toMatch(/\b(call|error)\(/);
      if (Object.keys({ ...before, ...after }).some((one) => before[one] !== after[one]))
        halfWritten.push(key.slice(world.keys.base.length));
    }
    expect(halfWritten).toEqual([]);
    // Only a caller who adds work is refused; all else goes on without the key.
    const [expected, other] = name === 'enqueue' ? [refused, setAside] : [setAside, refused];
    expect(expected.length).toBeGreaterThan(0);
    expect(other).toEqual([]);
  },
);
