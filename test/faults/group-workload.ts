// The groups that work during the faults. Their handlers are isolated, as nothing can stop one that
// is frozen with its worker, and so it could rightly outlast its slot.
import { expect } from 'vitest';
import { PATIENT } from './workload.js';

const QUEUE_LIMITS = { concurrency: 2 };

const OWN_LIMITS = {
  limited: {},
  rated: { concurrency: 3, rateLimit: { max: 2, duration: 1000 } },
  ordered: { ordered: true },
};

export const GROUPS = Object.fromEntries(
  Object.entries(OWN_LIMITS).map(([name, own]) => [name, { ...QUEUE_LIMITS, ...own }]),
);

export const slotsOf = ({ ordered, concurrency }) => (ordered ? 1 : concurrency);

const BURST = 6;
const OPTIONS = { ...PATIENT, isolation: 'process', failedJobsHistoryLimit: 100_000 };

/** Of each six runs, two fail at their first attempt, and one for good at its second. */
const payloadOf = (n) => ({ n, failsOnce: n % 3 === 1, doomed: n % 6 === 4 });

/** Keeps each group in work. `acknowledge` is told the key and the id of each run. */
export function groupWorkload(ledger, acknowledge) {
  const sent = Object.fromEntries(Object.keys(GROUPS).map((group) => [group, 0]));

  async function send(items) {
    const answers = await ledger.enqueueMany(items.map((item) => ({ ...OPTIONS, ...item })));
    for (const [index, { id }] of answers.entries()) acknowledge(items[index].key, id);
  }

  return {
    async setLimits() {
      await ledger.queues.limits('default', { perGroup: QUEUE_LIMITS });
      for (const [group, own] of Object.entries(OWN_LIMITS))
        await ledger.groups.limits('default', group, own);
    },

    /** A burst is repeated until it is acknowledged, so its numbers are the order that must be kept. */
    async topUp(group) {
      if ((await ledger.groups.get('default', group))?.waiting >= BURST / 2) return;
      const numbers = Array.from({ length: BURST }, (_, index) => sent[group] + index);
      await send(
        numbers.map((n) => ({ job: 'tenant', payload: payloadOf(n), group, key: `${group}${n}` })),
      );
      sent[group] += BURST;
    },

    /** Gives each group a run for every slot that it should have. They wait to see each other. */
    async probe() {
      const items = Object.entries(GROUPS).flatMap(([group, limits]) =>
        Array.from({ length: slotsOf(limits) }, (_, n) => ({
          job: 'probe',
          payload: { slots: slotsOf(limits) },
          group,
          key: `${group}-probe${n}`,
        })),
      );
      await expect.poll(() => send(items).then(() => true)).toBe(true);
    },
  };
}
