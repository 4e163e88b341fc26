import { DAY, MINUTE } from '../time/duration.js';
import type { TickSource } from './tick.js';

/** Consecutive ticks, from `at` to `through`. `count` is absent where counting would be slow. */
export interface Stretch {
  at: number;
  through: number;
  count?: number;
}

const MAX_COUNTED = 5000;
const MAX_COUNTING_STEPS = 12_000;
const SPAN_TICKS = 256;
const LONGEST_GAP = 300 * 365 * DAY;

/** Up to `count` ticks after `after` and no later than `until`. */
export function ticksAfter(
  rule: TickSource,
  after: number,
  count: number,
  until = Infinity,
): number[] {
  const ticks: number[] = [];
  while (ticks.length < count) {
    const tick = rule.next(ticks.at(-1) ?? after, until);
    if (!tick || tick.at > until) break;
    ticks.push(tick.at);
  }
  return ticks;
}

/** All the ticks after `after` and no later than `until`, in bounded time however many they are. */
export function stretchBetween(
  rule: TickSource,
  after: number,
  until: number,
): Stretch | undefined {
  const [at] = ticksAfter(rule, after, 1, until);
  if (at === undefined) return undefined;
  const through = lastTick(rule, at, until);
  if (rule.interval) return { at, through, count: (through - at) / rule.interval + 1 };
  const count = ticksAfter(rule, after, MAX_COUNTED + 1, through).length;
  return count > MAX_COUNTED ? { at, through } : { at, through, count };
}

/** Counts a stretch that has no `count`, by the hour where it can. It stops short of a vast one. */
export function countTicks(rule: TickSource, { at, through }: Stretch): number {
  let count = 0;
  for (let step = 0; step < MAX_COUNTING_STEPS && at <= through; step++) {
    const passed = rule.restOfHour?.(at, through) ?? { count: 1, through: at };
    count += passed.count;
    at = rule.next(passed.through, through)?.at ?? Infinity;
  }
  return count;
}

/** Of the ticks after `after` up to `until`, the last one that is not among the `catchUpLimit` newest. */
export function lastSurplusTick(
  rule: TickSource,
  after: number,
  until: number,
  catchUpLimit: number,
): number | undefined {
  if (ticksAfter(rule, after, catchUpLimit + 1, until).length <= catchUpLimit) return undefined;
  // Backwards a span at a time. The span adapts, so neither long gaps nor dense bursts are slow.
  let [end, span, wanted] = [until, MINUTE, catchUpLimit + 1];
  for (;;) {
    const ticks = ticksAfter(rule, end - span, SPAN_TICKS + 1, end);
    if (ticks.length > SPAN_TICKS) span = Math.floor(span / 2);
    else if (ticks.length >= wanted) return ticks.at(-wanted);
    else {
      end -= span;
      wanted -= ticks.length;
      if (ticks.length < SPAN_TICKS / 2) span *= 2;
    }
  }
}

/** The latest tick up to `until`, however long ago that is. */
export function lastTickUpTo(rule: TickSource, until: number): number | undefined {
  for (let span = MINUTE; span < LONGEST_GAP; span *= 8) {
    const [known] = ticksAfter(rule, until - span, 1, until);
    if (known !== undefined) return lastTick(rule, known, until);
  }
  return undefined;
}

/** Bisects on `next`, so that searching backwards needs no second set of rules. */
function lastTick(rule: TickSource, known: number, until: number): number {
  let [low, high] = [known, until];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    const tick = rule.next(middle, high);
    if (tick && tick.at <= high) low = tick.at;
    else high = middle;
  }
  return low;
}
