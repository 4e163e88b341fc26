import { createStaged } from './staged.js';

export const HOUR = 3600;
export const tickId = (name, hours) => `${name}-${Date.parse('2027-01-04') / 1000 + hours * HOUR}`;
export const iso = (hours) =>
  new Date(Date.parse('2027-01-04') + hours * HOUR * 1000).toISOString();
export const nightly = { cron: '0 2 * * *' };

/** Each schedule's work takes `takes[name]`, fails while its name is in `broken`, and returns its tick. */
export async function pipeline(schedules, takes = {}) {
  const [broken, given, done] = [new Set(), [], []];
  const staged = await createStaged(async (run, clock) => {
    const tick = `${run.payload}:${(run.scheduledAt - Date.parse(iso(0))) / HOUR / 1000}`;
    given.push({ tick, upstream: run.upstream });
    if (takes[run.payload]) await clock.sleep(takes[run.payload]);
    if (broken.has(run.payload)) throw new Error('no disk');
    done.push(tick);
    return tick;
  });
  const apply = (some, options) =>
    staged.ledger.schedules.apply(
      Object.fromEntries(
        Object.entries(some).map(([name, own]) => [
          name,
          { job: 'work', payload: name, backoffLimit: 0, ...own },
        ]),
      ),
      options,
    );
  await apply(schedules);
  const run = (name, hours) => staged.ledger.runs.get(tickId(name, hours));
  const upstreamOf = (tick) => given.findLast((one) => one.tick === tick).upstream;
  return { ...staged, apply, broken, done, run, upstreamOf };
}

export const extractAndReport = (report, extract) => ({
  extract: { ...nightly, ...extract },
  report: { ...nightly, after: ['extract'], ...report },
});
