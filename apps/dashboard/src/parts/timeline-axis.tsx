import type { JSX } from 'preact';
import { offsetAt, showOffset, stamp } from '../zone.js';

/** The stretch of time that a timeline shows, with both ends. */
export interface Range {
  from: number;
  to: number;
}

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const STEPS = [2 * MINUTE, 30 * MINUTE, 6 * HOUR, 2 * DAY];

// Every offset in use is a whole number of these.
const QUARTER = 15 * MINUTE;

/** How far along the range a time is, from 0 to 100. */
export function placeIn({ from, to }: Range, time: string | number): number {
  return Math.min(Math.max((100 * (new Date(time).getTime() - from)) / (to - from), 0), 100);
}

function* instantsIn({ from, to }: Range, step: number): Generator<number> {
  for (let at = Math.ceil(from / step) * step; at < to; at += step) yield at;
}

/** Labels round times of the zone's clocks, which are unevenly spaced across a clock change. */
export function TimelineAxis({ range }: { range: Range }): JSX.Element {
  const step = STEPS.find((one) => (range.to - range.from) / one <= 7.5) ?? 2 * DAY;
  const labelled = [...instantsIn(range, Math.min(step, QUARTER))].filter(
    (at) => (at + offsetAt(at)) % step === 0,
  );
  return (
    <>
      {labelled.map((at) => (
        <span key={at} style={{ left: `${placeIn(range, at)}%` }}>
          {step < DAY ? stamp(at).slice(11, 16) : stamp(at).slice(5, 10)}
        </span>
      ))}
    </>
  );
}

export function ClockChange({ range }: { range: Range }): JSX.Element | null {
  const [before, after] = [offsetAt(range.from), offsetAt(range.to)];
  const at =
    before !== after && [...instantsIn(range, QUARTER)].find((one) => offsetAt(one) === after);
  if (!at) return null;
  return (
    <p class="banner note">
      The clocks go {after > before ? 'forward' : 'back'} to {stamp(at).slice(0, 16)}, from{' '}
      {showOffset(before)} to {showOffset(after)}.
    </p>
  );
}
