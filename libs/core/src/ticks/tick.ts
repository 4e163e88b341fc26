export interface Tick {
  at: number;
  /** Set when the tick stands for a local time that is meant to fire once. */
  local?: { zone: string; wall: number };
}

export interface TickSource {
  /** The first tick strictly after `after`. It need not look further than `until`. */
  next(after: number, until?: number): Tick | undefined;
  /** The distance between any two neighbouring ticks, where that is fixed. */
  readonly interval?: number | undefined;
}
