import { z } from 'zod';
import { maybeCount } from '../common/schemas.js';

export const limits = z.object({
  partitions: z.int(),
  concurrency: maybeCount,
  rateLimit: z.nullable(z.object({ max: z.int(), duration: z.int() })),
});
export type Limits = z.output<typeof limits>;
