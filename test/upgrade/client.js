// An application on one build: node client.js ROOT REDIS enqueue|list. It prints JSON lines, and
// any call that fails ends it.
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { enqueuesAt, SCHEDULES } from './workload.js';

const GAP_MS = 400;

const [root, redis, task] = process.argv.slice(2);
const { connect } = await import(pathToFileURL(`${root}/dist/libs/engine/src/public.js`));
const ledger = await connect({ redis });
const print = (value) => console.log(JSON.stringify(value));

const TASKS = {
  /** Applies its schedules, as at every start, and enqueues until SIGTERM. */
  async enqueue() {
    let stopping = false;
    process.on('SIGTERM', () => (stopping = true));
    await ledger.schedules.apply(SCHEDULES);
    while (!stopping) {
      for (const [job, options] of enqueuesAt(Date.now())) {
        const { id } = await ledger.enqueue(job, { at: Date.now() }, options);
        print({ id, key: options.key });
      }
      await sleep(GAP_MS);
    }
  },

  async list() {
    const runs = [];
    // A page of up to 200 is read in one step, so it cannot show a tick in two places.
    for (const schedule of Object.keys(SCHEDULES))
      runs.push(...(await ledger.runs.list({ schedule, limit: 200 })));
    const everything = await ledger.runs.list({ limit: 100_000 });
    runs.push(...everything.filter(({ schedule }) => !schedule));
    print({ runs, schedules: await ledger.schedules.list() });
  },
};

await TASKS[task]();
await ledger.close();
