import { Spans, type Window } from '#core';
import { limitQueues, type Partition, readCalendarsAndWindows } from '#redis';

/** Gives each queue the largest concurrency that an open window asks for, or its own again. */
export async function holdQueueLimits(partition: Partition, token: string): Promise<void> {
  const { now, calendarsAndWindows } = await readCalendarsAndWindows(partition, {
    tags: ['limits'],
  });
  const wanted = new Map<string, number>();
  for (const window of calendarsAndWindows.map(({ definition }) => definition as Window)) {
    if ((new Spans(window).from(now)?.start ?? Infinity) > now) continue;
    for (const [queue, concurrency] of Object.entries(window.queueConcurrency ?? {})) {
      wanted.set(queue, Math.max(wanted.get(queue) ?? 0, concurrency));
    }
  }
  await limitQueues(partition, token, wanted);
}
