import { DEFAULT_QUEUE, quote, RESOURCE_NAMES, type Schedule, toAmounts } from '#core';
import type { WorkerSettings } from '#engine';

/** What the files ask for that this process cannot do. */
export function missingCapabilities(
  schedules: Map<string, Schedule>,
  { handlers, allowed, queues, capacity = {} }: WorkerSettings,
): Set<string> {
  return new Set(
    [...schedules.values()].flatMap((work) => {
      const { queue = DEFAULT_QUEUE } = work;
      if (!queues.has(queue)) return `a worker on the queue ${quote(queue)}`;
      const byJob = 'job' in work ? handlers.get(work.job)?.job.options.resources : undefined;
      const requests = toAmounts({
        ...byJob?.limits,
        ...work.resources?.limits,
        ...byJob?.requests,
        ...work.resources?.requests,
      });
      const short = RESOURCE_NAMES.find(
        (name) => (requests[name] ?? 0) > (capacity[name] ?? Infinity),
      );
      if (short) return `a worker with more ${short} in its --capacity`;
      if ('job' in work)
        return handlers.has(work.job) ? [] : `a handler for ${quote(work.job)}; see --handlers`;
      if ('http' in work)
        return allowed.includes('http') ? [] : 'a worker started with --allow-http';
      return allowed.includes('command') ? [] : 'a worker started with --allow-commands';
    }),
  );
}
