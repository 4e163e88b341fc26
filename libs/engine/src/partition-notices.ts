// What to tell whoever sets a limit that cannot be exact, because a ledger has several partitions.

type Limits = Partial<Record<'concurrency' | 'rateLimit' | 'ordered' | 'weight', unknown>>;

export function noticesOfGroupLimits(partitions: number, limits?: Limits | null): string[] {
  if (partitions === 1 || !limits) return [];
  const each = `in each of the ${partitions} partitions`;
  const notices = [];
  if ([limits.concurrency, limits.rateLimit, limits.ordered].some(Boolean))
    notices.push(
      `a group's limits are exact for its enqueued runs; for the runs of its schedules they hold ${each}`,
    );
  if (limits.weight) notices.push(`a weight counts among the groups ${each}`);
  return notices;
}

export function noticesOfQueueLimits(
  partitions: number,
  { concurrency, rateLimit, perGroup }: Limits & { perGroup?: Limits | null },
): string[] {
  const notices = noticesOfGroupLimits(partitions, perGroup);
  if (partitions === 1 || !(concurrency ?? rateLimit)) return notices;
  return [`these limits hold in each of the ${partitions} partitions`, ...notices];
}
