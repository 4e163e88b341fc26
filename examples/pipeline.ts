// The code of docs/guides/pipelines.md.
import { defineJob, handle, type Handler, type Ledger } from 'cronledger';
import { z } from 'zod';

/** Your own code. */
export interface Services {
  exportUsage(day: string): Promise<{ file: string; tenants: string[] }>;
  charge(tenant: string, file: string, idempotencyKey: string): Promise<number>;
  mail(to: string, text: string): Promise<void>;
}

const usage = z.object({ file: z.string(), tenants: z.array(z.string()) });
const totals = z.object({ cents: z.number(), failed: z.array(z.string()) });

const invoice = defineJob('invoice', {
  payload: z.object({ tenant: z.string(), file: z.string() }),
  result: z.number(),
  group: ({ tenant }) => tenant,
  backoffLimit: 3,
});

export async function schedule(ledger: Ledger): Promise<void> {
  const nightly = { cron: '0 2 * * *', catchUp: 'all', activeDeadlineSeconds: 4 * 3600 } as const;
  await ledger.schedules.apply({
    extract: { ...nightly, job: 'extract' },
    billing: { ...nightly, job: 'billing', after: ['extract'] },
    summary: { ...nightly, job: 'summary', after: ['billing'] },
  });
}

export const handlers = (services: Services): Handler[] => [
  handle('extract', (run) => services.exportUsage(run.scheduledAt.toISOString().slice(0, 10))),

  handle('billing', async (run) => {
    const { file, tenants } = usage.parse(run.upstream.extract?.result);
    const outcomes = await run.children(
      'invoices',
      tenants.map((tenant) => ({ job: invoice, payload: { tenant, file } })),
    );
    return {
      cents: outcomes.reduce((sum, { result }) => sum + (result ?? 0), 0),
      failed: tenants.filter((_, index) => outcomes[index]?.state !== 'succeeded'),
    };
  }),

  handle(invoice, async (run) => {
    const { tenant, file } = run.payload;
    const cents = await run.step('charge', ({ idempotencyKey }) =>
      services.charge(tenant, file, idempotencyKey),
    );
    await run.step('receipt', () => services.mail(tenant, `You were charged ${cents} cents.`));
    return cents;
  }),

  handle('summary', (run) => {
    const { cents, failed } = totals.parse(run.upstream.billing?.result);
    return services.mail('finance', `${cents} cents; failed: ${failed.join(', ') || 'none'}`);
  }),
];
