import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '#core';

// Between Redis's clock, which counts whole milliseconds, and the monotonic one of the handlers.
const CLOCK_ERROR_MS = 10;

const only = (what, entries) => entries.filter((entry) => entry.what === what);
const show = JSON.stringify;

/** A step's result says which attempt made it. Any later one must have been given that result. */
function* checkCalls({ result }, entries, { payload }) {
  const seenAt = entries.findIndex(({ what }) => what === 'saw');
  for (const [index, { what, attempt }] of entries.entries()) {
    // Nothing can stop an inline handler that was frozen just as it made the call.
    const isLate = payload?.isolated && seenAt >= 0 && index > seenAt;
    if (what === 'call' && (attempt > result.attempt || isLate))
      yield `was called by attempt ${attempt}, though attempt ${result.attempt} has stored it`;
  }
}

function* checkSleep(entries) {
  const [[began], [woke]] = [only('sleep', entries), only('saw', entries)];
  if (woke && woke.at - began.at < began.ms - CLOCK_ERROR_MS) yield 'was cut short';
}

const outcomeOf = ({ id, state, reason, result }) => ({ id, state, reason, result });

/** What every pass must get from a step. */
function storedValue({ kind, result, received }, { children }) {
  if (kind === 'children') return children.map(outcomeOf);
  return kind === 'receive' && received !== null ? { data: result } : result;
}

function* checkStep(step, entries, run) {
  if (step.kind === 'step') yield* checkCalls(step, entries, run);
  if (step.kind === 'sleep') yield* checkSleep(entries);
  const stored = storedValue(step, run);
  for (const { attempt, value } of only('saw', entries)) {
    const seen = step.kind === 'children' ? value.map(outcomeOf) : value;
    if (!isDeepStrictEqual(seen, stored))
      yield `gave attempt ${attempt} ${show(seen)}, but the ledger has ${show(stored)}`;
  }
}

function* checkMessages({ state, steps, sent }) {
  const received = steps.filter((step) => step.received !== null).map(({ result }) => result);
  for (const data of new Set([...sent, ...received])) {
    const times = received.filter((one) => one === data).length;
    if (times > 1) yield `received the message ${show(data)} ${times} times`;
    if (times === 0 && state !== 'cancelled') yield `never received the message ${show(data)}`;
  }
}

/** `started` is what children wrote, as one that was made twice may have left history. */
function* checkChildren({ steps, children }, started) {
  const count = steps.find(({ kind }) => kind === 'children')?.children.count ?? 0;
  const made = [...children.map(({ id, payload }) => ({ id, ...payload })), ...started];
  const byPlace = groupBy(made, ({ place }) => place);
  for (const place of new Set([...Array(count).keys(), ...byPlace.keys()])) {
    const times = new Set(byPlace.get(place)?.map(({ id }) => id)).size;
    if (times !== (place < count ? 1 : 0)) yield `made its child ${place} ${times} times`;
  }
}

/**
 * Holds the journal's `entries`, in the order in which they were written, against the ledger's `runs`
 * once all should have ended. By run, `steps` has the ledger's, and `sent` the acknowledged messages.
 */
export function checkSteps({ entries, runs, steps, sent }) {
  const lookUp = (all, keyOf) => {
    const groups = groupBy(all, keyOf);
    return (key) => groups.get(key) ?? [];
  };
  const entriesOf = lookUp(entries, ({ id }) => id);
  const startedUnder = lookUp(only('child', entries), ({ parent }) => parent);
  const childrenOf = lookUp(runs, ({ parent }) => parent);

  function* check({ id, state, reason, finishedAt, payload }) {
    if (!finishedAt) yield `was left ${state}: ${reason}`;
    if (!steps.has(id)) return;
    const children = childrenOf(id).toSorted((a, b) => a.payload.place - b.payload.place);
    const run = { state, payload, children, steps: steps.get(id), sent: sent.get(id) ?? [] };
    const entriesOfStep = lookUp(entriesOf(id), ({ step }) => step);
    for (const step of run.steps)
      for (const violation of checkStep(step, entriesOfStep(step.name), run))
        yield `has a step ${step.name} that ${violation}`;
    for (const { step } of only('saw', entriesOf(id)))
      if (!run.steps.some((own) => own.name === step && own.finishedAt))
        yield `went past the step ${step}, which the ledger lacks`;
    yield* checkMessages(run);
    yield* checkChildren(run, startedUnder(id));
  }
  return runs.flatMap((run) => [...check(run)].map((violation) => `${run.id} ${violation}`));
}

/** How much was put to the test. */
export function summarizeSteps({ entries, runs, steps }) {
  const all = [...steps.values()].flat();
  const stored = all.filter(({ kind }) => kind === 'step').length;
  const children = runs.filter(({ parent }) => parent);
  return {
    parents: steps.size,
    steps: stored,
    stepsCutOff: only('call', entries).length - stored,
    sleeps: all.filter(({ kind }) => kind === 'sleep').length,
    messages: all.filter(({ received }) => received !== null).length,
    children: children.length,
    cancelledChildren: children.filter(({ state }) => state === 'cancelled').length,
  };
}
