// A typed job from enqueue to result. Needs REDIS_URL.
import { connect, defineJob, handle } from 'cronledger';
import { z } from 'zod';

const invoice = defineJob('invoice', {
  payload: z.object({ customer: z.string(), cents: z.int() }),
  activeDeadlineSeconds: 60,
});

await using ledger = await connect();
await ledger.startWorker({
  handlers: [handle(invoice, ({ payload }) => `billed ${payload.customer} ${payload.cents}`)],
});

await ledger.schedules.upsert('customer:ada/monthly', {
  cron: '0 6 1 * *',
  timeZone: 'Europe/London',
  job: invoice,
  payload: { customer: 'ada', cents: 900 },
  labels: { customer: 'ada' },
});

const { id } = await ledger.enqueue(
  invoice,
  { customer: 'ada', cents: 500 },
  { key: 'sign-up:ada' },
);
console.log(await ledger.runs.result(id, { timeout: '30s' }));
