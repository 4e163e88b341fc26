export interface Tick {
  at: number;
  /** Set when the tick stands for a local time that is meant to fire once. */
  local?: { zone: string; wall: number };
}

/** How many ticks there are from one of them up to the instant `through`. */
export interface TickCount {
  count: number;
  through: number;
}

export interface TickSource {
  /** The first tick strictly after `after`. It need not look further than `until`. */
  next(after: number, until?: number): Tick | undefined;
  /** The distance between any two neighbouring ticks, where that is fixed. */
  readonly interval?: number | undefined;
  /** Counts from the tick `at` to the end of its hour or `until`, where it need not find each tick. */
  restOfHour?(at: number, until: number): TickCount | undefined;
}
