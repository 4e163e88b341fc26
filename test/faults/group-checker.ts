import { groupBy } from '#core';
import { slotsOf } from './group-workload.js';

// Between Redis's clock, which counts whole milliseconds, and the monotonic one of the handlers.
const CLOCK_ERROR_MS = 10;

const attemptOf = ({ id, attempt }) => `${id} ${attempt}`;

/** The most attempts that were at work at once. One is at work from its first entry to its last. */
function mostAtOnce(entries) {
  const lastEntries = new Map(entries.map((entry) => [attemptOf(entry), entry]));
  const working = new Set();
  let most = 0;
  for (const entry of entries) {
    most = Math.max(most, working.add(attemptOf(entry)).size);
    if (lastEntries.get(attemptOf(entry)) === entry) working.delete(attemptOf(entry));
  }
  return most;
}

function exceedsRate(times, max, duration) {
  const sorted = times.toSorted((a, b) => a - b);
  return sorted.slice(max).some((time, index) => time - sorted[index] < duration);
}

function* checkRate({ concurrency, rateLimit: { max, duration } }, entries, runs) {
  // A fault can hold an attempt up between its grant and its handler, but only while it has a slot.
  const seen = entries.filter(({ what }) => what === 'start').map(({ at }) => at);
  if (exceedsRate(seen, max + concurrency, duration - CLOCK_ERROR_MS))
    yield 'exceeded its rate limit, as its handlers saw';
  const recorded = runs.flatMap(({ attemptHistory }) =>
    attemptHistory.map(({ startedAt }) => Date.parse(startedAt)),
  );
  if (exceedsRate(recorded, max, duration)) yield 'exceeded its rate limit, as its runs record';
}

function* checkOrder(entries) {
  for (const [index, { n }] of entries.entries()) {
    const before = entries[index - 1]?.n ?? -1;
    if (n !== before && n !== before + 1) yield `broke its order: ${n} worked after ${before}`;
  }
}

/**
 * Holds each group's limits against what its handlers wrote: `work` during the faults, and `probes`
 * after them. `runs` are the ledger's, once all have ended.
 */
export function checkGroups(groups, { work, probes, runs }) {
  const [workOf, probesOf, runsOf] = [work, probes, runs].map((all) => {
    const byGroup = groupBy(all, ({ group }) => group);
    return (name) => byGroup.get(name) ?? [];
  });
  function* check(name, limits) {
    const [most, slots] = [mostAtOnce(workOf(name)), slotsOf(limits)];
    if (most > slots) yield `had ${most} attempts at once`;
    if (limits.rateLimit) yield* checkRate(limits, workOf(name), runsOf(name));
    if (limits.ordered) yield* checkOrder(workOf(name));
    const free = mostAtOnce(probesOf(name));
    if (free < slots) yield `leaked a slot: it can use ${free} of ${slots}`;
  }
  return Object.entries(groups).flatMap(([name, limits]) =>
    [...check(name, limits)].map((violation) => `the group ${name} ${violation}`),
  );
}

/** How hard each group was worked, to show that its limits were put to the test. */
export function summarizeGroups(work) {
  return Object.fromEntries(
    [...groupBy(work, ({ group }) => group)].map(([name, entries]) => [
      name,
      {
        runs: new Set(entries.map(({ id }) => id)).size,
        attempts: new Set(entries.map(attemptOf)).size,
        mostAtOnce: mostAtOnce(entries),
      },
    ]),
  );
}
