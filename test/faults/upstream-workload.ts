// The schedules that wait for each other during the faults: a chain, a fan-in, and rules that differ.
import { PATIENT } from './workload.js';

/** For the handlers' module. A tick's `done` is written before its success can be reported. */
export const UPSTREAM_HANDLERS = `
  async stage({ id, schedule, scheduledAt, attempt, upstream, signal }) {
    const second = scheduledAt / 1000;
    const write = (what) =>
      appendFileSync('upstreams', JSON.stringify({ what, id, schedule, second, upstream }) + '\\n');
    appendFileSync('journal', \`start \${id} \${attempt}\\n\`);
    write('start');
    await sleep(Math.random() * 300, undefined, { signal });
    if (schedule === 'source' && second % 10 === 0) throw new NonRetryableError('no use');
    if (second % 3 === 0 && attempt === 1) throw new Error('no luck');
    write('done');
    appendFileSync('journal', \`end \${id} \${attempt}\\n\`);
    return second;
  },`;

/** Each ticks on the multiples of its `seconds`. */
export const PIPELINE = {
  source: { seconds: 2, payload: { doomed: true } },
  middle: { seconds: 2, after: ['source'] },
  side: { seconds: 3, after: ['source'], concurrencyPolicy: 'Forbid' },
  sink: { seconds: 4, after: ['middle', 'side'] },
};

export const PIPELINE_SCHEDULES = Object.fromEntries(
  Object.entries(PIPELINE).map(([name, { seconds, ...own }]) => [
    name,
    {
      ...PATIENT,
      cron: `*/${seconds} * * * * *`,
      job: 'stage',
      catchUp: 'all',
      concurrencyPolicy: 'Allow',
      failedJobsHistoryLimit: 100_000,
      ...own,
    },
  ]),
);
