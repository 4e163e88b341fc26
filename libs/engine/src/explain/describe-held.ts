import { describeSpan, plural, quote, type Run } from '#core';
import { type Held, listOf } from '#redis';
import type { Formatter } from './formatter.js';

/** Names the pause or the limit that holds a run, or the run that it is behind. */
export function describeHeld(run: Run, held: Held, formatter: Formatter): string[] {
  const { reason, scope, limit, max = 0, duration = 0, endsAt } = held;
  const group = run.group === null ? 'the runs without a group' : `its group ${quote(run.group)}`;
  const subject = scope === 'queue' ? `the queue ${quote(run.queue)}` : group;
  const others = listOf(held.behind ?? []).join(', ');
  const overrunning = listOf(held.overrunning ?? []).join(', ');
  const until = endsAt === undefined ? '' : formatter.time(endsAt);
  const because = (why: string): string => `It is waiting because ${why} (${reason}).`;
  switch (limit) {
    case 'paused':
      return [because(`${subject} is paused`), `It can start once the ${scope} is resumed.`];
    case 'hold':
      return [
        because(`a handler threw RetryAfter to hold ${subject}`),
        `The hold ends at ${until}.`,
      ];
    case 'rateLimit':
      return [
        because(
          `${subject} has reached its rateLimit of ${plural(max, 'start')} in ${describeSpan(duration)}`,
        ),
        `The next start is allowed at ${until}.`,
      ];
    case 'concurrency':
      return [
        because(`${subject} has reached its concurrency of ${max}`),
        ...(others ? [`Among the runs that have its slots are ${others}.`] : []),
        ...(overrunning
          ? [
              `A slot is kept for ${overrunning}, whose handler ignored its signal and is still running.`,
              'That slot is free once the handler returns, or its worker is restarted.',
            ]
          : []),
      ];
    case 'ordered':
      return [
        because(`${subject} is ordered, and it is behind ${others}`),
        'If that run is stuck, cancel it, and the next one goes.',
      ];
  }
}
