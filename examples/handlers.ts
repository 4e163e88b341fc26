import { defineJob, handle } from 'cronledger';
import { z } from 'zod';

const greet = defineJob('greet', { payload: z.object({ name: z.string() }) });

export default [
  handle(greet, (run) => {
    run.log(`hello, ${run.payload.name}`);
  }),

  handle('sync', (run) => {
    if (run.attempt === 1) throw new Error('the other side is busy');
    const since = run.lastSuccessfulScheduledAt?.toISOString() ?? 'the beginning';
    run.log(`synced from ${since} to ${run.scheduledAt.toISOString()}`);
  }),
];
