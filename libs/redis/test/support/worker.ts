import { MINUTE } from '#core';

/** The profile of a worker that a test plays itself. */
export const worker = {
  id: 'w',
  leaseMs: MINUTE,
  jobs: new Map([['work', {}]]),
  queues: ['default'],
  allowed: [],
};
