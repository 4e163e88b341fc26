import { quote, type Run } from '#core';
import { listOf, stepName, type StepWait, type Waiting } from '#redis';
import type { Formatter } from './formatter.js';

const NAMED = 5;

// The kind that gives the run its reason comes first.
const RANKS = { children: 0, receive: 1, sleep: 2, step: 3 };

/** Says what a handler has suspended for. Nothing if it has not, or if it may go on. */
export function describeSuspension(
  { reason }: Run,
  { waits, deadlineAt, formatter }: Waiting & { formatter: Formatter },
): string[] | undefined {
  const [only, ...others] = waits;
  if (!only || waits.some(({ isOver }) => isOver)) return undefined;
  const named = waits.toSorted((a, b) => RANKS[a.step.kind] - RANKS[b.step.kind]).slice(0, NAMED);
  const shown = reason ? ` (${reason})` : '';
  const describe = (wait: StepWait): string => `It is ${describeWait(wait, formatter)}`;
  return [
    ...(others.length === 0
      ? [`${describe(only)}${shown}.`]
      : [
          `It has ${waits.length} waits, and its handler is called again when the first is over${shown}.`,
          ...named.map((wait) => `${describe(wait)}.`),
        ]),
    ...named.flatMap(describeChildren),
    ...(waits.length > NAMED ? [`The other ${waits.length - NAMED} are left out.`] : []),
    ...(deadlineAt === undefined || waits.some(({ step }) => (step.wakeAt ?? Infinity) < deadlineAt)
      ? []
      : [`It will fail if it is still waiting at its deadline, ${formatter.time(deadlineAt)}.`]),
  ];
}

function describeWait({ step }: StepWait, formatter: Formatter): string {
  const { id, kind, wakeAt, messages = [], count = 0, pending = 0 } = step;
  const where = `in the step ${quote(stepName(id))}`;
  const until = wakeAt === undefined ? 'with no timeout' : `until ${formatter.time(wakeAt)}`;
  if (kind === 'sleep') return `sleeping ${where} ${until}`;
  if (kind === 'children')
    return `waiting ${where} for ${count === 1 ? 'its child' : `${pending} of its ${count} children`}`;
  const names = messages.map((name) => quote(name)).join(' or ');
  const isNamedAfterThem = stepName(id) === messages.join(' or ');
  return `waiting ${isNamedAfterThem ? '' : `${where} `}for the message ${names}, ${until}`;
}

function describeChildren({ step: { id, pending = 0, failed = 0 }, children }: StepWait): string[] {
  const named = listOf(children).slice(0, NAMED);
  if (named.length === 0) return [];
  const more = pending > named.length ? ` and ${pending - named.length} more` : '';
  const failures = failed > 0 ? `; ${failed} ended without success` : '';
  return [`Unfinished in ${quote(stepName(id))}: ${named.join(', ')}${more}${failures}.`];
}
