// Compiled against the installed package, and never run. Each expected error must really be one.
import { connect, CronledgerError, defineJob, handle, type RunContext } from 'cronledger';
import { Handle, Schedule } from 'cronledger/nestjs';
import { z } from 'zod';

const report = defineJob('report', { payload: z.object({ team: z.string() }) });
const parsed = defineJob('parsed', { payload: z.iso.date().transform((text) => new Date(text)) });
const plain = defineJob<{ n: number }>('plain');
const ledger = await connect();
const cron = '@daily';

await ledger.enqueue(report, { team: 'a' }, { key: 'k', delay: '1m' });
await ledger.enqueue(parsed, '2027-01-01');
await ledger.enqueue('by-name');
await ledger.enqueue(defineJob('bare'));
// @ts-expect-error -- a wrong type
await ledger.enqueue(report, { team: 1 });
// @ts-expect-error -- an unknown field
await ledger.enqueue(report, { team: 'a', more: 1 });
// @ts-expect-error -- no payload
await ledger.enqueue(report);
// @ts-expect-error -- the schema's output, not its input
await ledger.enqueue(parsed, new Date());
// @ts-expect-error -- typed without a schema
await ledger.enqueue(plain, { n: '1' });

await ledger.enqueueMany([{ job: report, payload: { team: 'a' }, key: 'k' }, { job: 'by-name' }]);
await ledger.enqueueMany(['a'].map((team) => ({ job: report, payload: { team } })));
// @ts-expect-error -- one wrong payload in a list
await ledger.enqueueMany([{ job: 'by-name' }, { job: report, payload: { team: 1 } }]);
// @ts-expect-error -- wrong payloads in a mapped list
await ledger.enqueueMany([1].map((team) => ({ job: report, payload: { team } })));

await ledger.schedules.apply({
  a: { cron, job: report, payload: { team: 'a' }, catchUp: 'all' },
  b: { cron, job: 'by-name', payload: 1 },
  c: { cron, command: ['ls'] },
  d: { cron, http: { url: 'http://localhost' }, payload: {} },
});
// @ts-expect-error -- a schedule's payload
await ledger.schedules.apply({ a: { cron, job: report, payload: { team: 1 } } });
// @ts-expect-error -- a schedule without its payload
await ledger.schedules.apply({ a: { cron, job: report } });
// @ts-expect-error -- a misspelt field
await ledger.schedules.apply({ a: { cron, job: 'x', timezone: 'UTC' } });
// @ts-expect-error -- an upserted schedule's payload
await ledger.schedules.upsert('a', { cron, job: report, payload: {} });

handle(parsed, (run) => run.payload.getTime());
// @ts-expect-error -- a field that the payload lacks
handle(report, (run) => run.payload.nope);

const counted = defineJob('counted', {
  payload: z.string(),
  result: z.object({ rows: z.number() }),
});
const declared = defineJob<string, string, boolean>('declared');
const { id } = await ledger.enqueue(counted, 'a');
(await ledger.runs.result(counted, id)).rows satisfies number;
(await ledger.runs.result(declared, id, { timeout: '1m' })) satisfies boolean;
// @ts-expect-error -- a field that the result lacks
(await ledger.runs.result(counted, id)).nope satisfies unknown;
// @ts-expect-error -- a job that has no type of result
(await ledger.runs.result(report, id)) satisfies object;
// @ts-expect-error -- no job, so no type
(await ledger.runs.result(id, { timeout: '1m' })) satisfies object;
(await ledger.runs.byKey(counted, 'k'))?.retriedBy satisfies string | null | undefined;

handle(report, async (run) => {
  const charge = await run.step('charge', async ({ idempotencyKey }) => ({
    id: idempotencyKey,
    at: new Date(),
  }));
  charge satisfies { id: string; at: string };
  // @ts-expect-error -- JSON has made a string of the date
  charge.at satisfies Date;
  (await run.step('count', () => 1)) satisfies number;

  (await run.receive<{ by: string }>('approved'))?.data.by satisfies string | undefined;
  (await run.receive(['yes', 'no']))?.name satisfies 'yes' | 'no' | undefined;
  // @ts-expect-error -- null at the timeout
  (await run.receive('approved', { timeout: '1h' })) satisfies object;

  const [first, second, third] = await run.children('tuple', [
    { job: counted, payload: 'a' },
    { job: declared, payload: 'b', group: 'g' },
    { job: 'by-name' },
  ]);
  if (first.state === 'succeeded') first.result.rows satisfies number;
  second.result satisfies boolean | null;
  // @ts-expect-error -- a child that did not succeed has no result
  first.result satisfies object;
  // @ts-expect-error -- no job, so no type
  third.result satisfies object | null;

  const children = ['a'].map((payload) => ({ job: counted, payload }));
  for (const child of await run.children('mapped', children)) {
    child.result?.rows satisfies number | undefined;
    // @ts-expect-error -- a field that the result lacks
    child.result?.nope satisfies unknown;
  }
  const wrong = [1].map((payload) => ({ job: counted, payload }));
  // @ts-expect-error -- wrong payloads in a mapped list
  await run.children('wrong', wrong);
  // @ts-expect-error -- a wrong payload in a tuple
  await run.children('wrong', [{ job: counted, payload: 1 }]);
});

export function mistakesIn(error: unknown): string[] | undefined {
  if (!(error instanceof CronledgerError)) throw error;
  return error.problems?.map(({ path, message }) => `${path.join('.')}: ${message}`);
}

export class Jobs {
  @Handle(report)
  @Schedule('a', { cron, job: report, payload: { team: 'a' } })
  right(run: RunContext<{ team: string }>) {
    return run.payload.team;
  }

  @Handle('by-name')
  named(run: RunContext<number>) {
    return run.payload;
  }

  // @ts-expect-error -- a method that takes another payload
  @Handle(report)
  wrong(run: RunContext<{ team: number }>) {
    return run.payload.team;
  }
}
