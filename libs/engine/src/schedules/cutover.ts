import { type Schedule, toIso } from '#core';
import type { StoredSchedule } from '#redis';

/**
 * Adds the instant before which a schedule may not fire. It keeps the one that it was given, and a
 * new schedule takes its owner's while that is still to come: an edited crontab line has a new
 * name, and must not start before the rest.
 */
export function withCutover(
  schedule: Schedule,
  stored: StoredSchedule | undefined,
  { given, ofOwners, now }: { given: number | undefined; ofOwners: string[]; now: number },
): Schedule {
  const kept = stored
    ? stored.definition.cutoverAt
    : ofOwners
        .filter((at) => Date.parse(at) > now)
        .sort()
        .at(-1);
  const cutoverAt = given === undefined ? kept : toIso(given);
  return cutoverAt === undefined ? schedule : { ...schedule, cutoverAt };
}
