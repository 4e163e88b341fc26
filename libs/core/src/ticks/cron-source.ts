import type { Expression } from '../cron/expression.js';
import { firstMatch, matchesInHour } from '../cron/pattern.js';
import { HOUR } from '../time/duration.js';
import { type DstPolicy, nextWallTime } from '../time/wall-clock.js';
import type { Zone } from '../time/zone.js';
import type { Tick, TickCount, TickSource } from './tick.js';

/** The ticks of one expression's fields, in a zone. */
export function cronSource(
  { pattern, fixedTime, matchesEver }: Exclude<Expression, { interval: number }>,
  zone: Zone,
  dst: DstPolicy,
): TickSource {
  const once = fixedTime && dst === 'once';
  const wanted = (earliest: number): number | undefined => firstMatch(pattern, earliest);
  const search = (after: number): Tick | undefined => {
    const found = matchesEver
      ? nextWallTime(zone, wanted, once ? 'once' : 'wall-clock', after)
      : undefined;
    return (
      found && { at: found.at, local: once ? { zone: zone.name, wall: found.wall } : undefined }
    );
  };

  // An answer holds until its tick, so walking a list of expressions asks each only when it fires.
  let known: { after: number; tick: Tick | undefined } | undefined;
  return {
    next(after): Tick | undefined {
      if (!known || after < known.after || after >= (known.tick?.at ?? Infinity))
        known = { after, tick: search(after) };
      return known.tick;
    },
    restOfHour(at, until): TickCount | undefined {
      const hour = at - ((at + zone.offsetAt(at)) % HOUR);
      const through = Math.min(hour + HOUR - 1, until);
      if (zone.changeBetween(at - 1, through)) return undefined;
      const upTo = (instant: number): number => matchesInHour(pattern, instant - hour);
      return { count: upTo(through) - upTo(at - 1), through };
    },
  };
}
