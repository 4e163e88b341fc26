import { inject, onTestFinished } from 'vitest';
import { createTestLedger } from '../../libs/testing/src/index.js';

/**
 * A ledger on the test clock. Its job `work` notes each start as `payload@seconds`, and then does
 * `then(run, clock)`.
 */
export async function createStaged(then = () => {}, options = {}) {
  const starts = [];
  const now = new Date('2027-01-04');
  const work = (run) => {
    starts.push(`${run.payload}@${(made.clock.now() - now) / 1000}`);
    return then(run, made.clock);
  };
  const made = await createTestLedger({
    now,
    redis: inject('redis'),
    handlers: { work },
    ...options,
  });
  onTestFinished(made.close);
  const { ledger } = made;
  return {
    ...made,
    starts,
    /** One run for each word, in their order. Resolves to their ids. */
    add: async (words, options) =>
      (
        await ledger.enqueueMany(
          words.split(' ').map((payload) => ({ job: 'work', payload, ...options })),
        )
      ).map(({ id }) => id),
    reasonOf: async (id) => (await ledger.runs.get(id)).reason,
    explain: async (id) => (await ledger.runs.explain(id)).sentences.join(' '),
  };
}

/** Resolves to a run of this handler as it is a day later. */
export async function runOnce(handler, options) {
  const made = await createStaged(handler);
  const [id] = await made.add('x', options);
  await made.clock.advance('1d');
  return { ...made, run: await made.ledger.runs.get(id) };
}
