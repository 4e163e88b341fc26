import { type NextTicksOptions, type ScheduleInput, ticksOf } from '#core';

/** The upcoming ticks of a schedule, strictly after `from` (now by default). Needs no Redis. */
export function nextTicks(
  schedule: ScheduleInput,
  options: Partial<NextTicksOptions> = {},
): Date[] {
  return ticksOf(schedule, { ...options, from: options.from ?? new Date() });
}
