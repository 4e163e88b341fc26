import { defineJob, handle } from 'cronledger';
import { z } from 'zod';

const greet = defineJob('greet', { payload: z.object({ name: z.string() }) });
const count = defineJob('count', { payload: z.string(), result: z.number() });

export default [
  handle(greet, (run) => {
    run.log(`hello, ${run.payload.name}`);
  }),

  handle('sync', (run) => {
    if (run.attempt === 1) throw new Error('the other side is busy');
    const since = run.lastSuccessfulScheduledAt?.toISOString() ?? 'the beginning';
    run.log(`synced from ${since} to ${run.scheduledAt.toISOString()}`);
  }),

  handle('extract', () => ['acme', 'globex', 'initech']),

  handle('digest', async (run) => {
    // A triggered run has no upstream.
    const tenants = z.array(z.string()).parse(run.upstream.extract?.result ?? []);
    const outcomes = await run.children(
      'tenants',
      tenants.map((tenant) => ({ job: count, payload: tenant, group: tenant })),
    );
    const orders = outcomes.reduce((sum, { result }) => sum + (result ?? 0), 0);
    run.log(`${tenants.length} tenants had ${orders} orders`);
  }),

  // Called twice, before and after its sleep. The step is called once.
  handle(count, async (run) => {
    const orders = await run.step('count', () => Math.ceil(Math.random() * 100));
    await run.sleep('settle', '5s');
    return orders;
  }),
];
