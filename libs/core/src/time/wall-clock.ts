import { DAY, floorToSecond, SECOND } from './duration.js';
import type { Zone } from './zone.js';

/**
 * Finds the first wanted wall time at or after the one given. A wall time is what a clock in the
 * zone shows, counted in milliseconds as if the zone were UTC.
 */
export type WallTimes = (earliest: number) => number | undefined;

/**
 * With `once`, a local time fires once even if a clock change skips or repeats it. With
 * `wall-clock`, it fires as often as the clock shows it.
 */
export type DstPolicy = 'once' | 'wall-clock';

// Longer than any clock change has been (Samoa skipped one whole day).
const MARGIN = 2 * DAY;

// Ends the search for a rule whose every match falls in a gap; each such match costs a few steps.
const MAX_STEPS = 80;

/**
 * The first instant after `after` at which a wanted wall time comes round. It walks the stretches
 * between clock changes, so the answer never depends on where the search began.
 */
export function nextWallTime(
  zone: Zone,
  wanted: WallTimes,
  dst: DstPolicy,
  after: number,
): { at: number; wall: number } | undefined {
  let from = floorToSecond(after) + SECOND;
  for (let step = 0; step < MAX_STEPS; step++) {
    const offset = zone.offsetAt(from);
    const wall = wanted(dst === 'once' ? firstUnseen(zone, from) : from + offset);
    // A time that a gap swallowed lands on the first instant after the gap.
    const at = wall === undefined ? Infinity : Math.max(from, wall - offset);
    const change = zone.changeBetween(from, Math.min(at, from + MARGIN));
    if (change) from = change.at;
    else if (wall === undefined) return undefined;
    else if (at > from + MARGIN) from = at - MARGIN;
    else return { at, wall };
  }
  return undefined;
}

/** The earliest wall time that the clock had neither shown nor passed before `instant`. */
function firstUnseen(zone: Zone, instant: number): number {
  const shown = instant + zone.offsetAt(instant);
  const change = zone.changeBetween(instant - DAY, instant);
  if (!change) return shown;
  const leftOff = change.at + change.before;
  return change.at === instant ? leftOff : Math.max(shown, leftOff);
}

/** When a wall time first comes round, or the first instant after the gap that swallowed it. */
export function instantOfWall(zone: Zone, wall: number): number {
  const only = (earliest: number): number | undefined => (earliest <= wall ? wall : undefined);
  return nextWallTime(zone, only, 'once', wall - DAY)?.at ?? wall;
}
