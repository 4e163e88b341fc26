/** How long some runs took, or how late they started. */
export interface Timings {
  /** The mean, to the nearest millisecond. */
  meanMs: number;
  /** The least. */
  minMs: number;
  /** The median, estimated from a histogram. */
  p50Ms: number;
  /** The 95th percentile, estimated likewise. */
  p95Ms: number;
  /** The 99th percentile, estimated likewise. */
  p99Ms: number;
  /** The most. */
  maxMs: number;
}

/** The outcomes that were recorded in a span of time. */
export interface OutcomeStats {
  /** How many runs succeeded. */
  succeeded: number;
  /** How many runs failed. An attempt that is followed by another is not counted. */
  failed: number;
  /** How many runs were cancelled or replaced. */
  cancelled: number;
  /** How many ticks and runs were skipped. */
  skipped: number;
  /** From each run's first attempt to its outcome. Null if none of the runs started. */
  duration: Timings | null;
  /** From when each run was due to its first attempt. Null if none of the runs started. */
  lateness: Timings | null;
}

/** See model/tally.lua. */
export type Tally = [
  at: number,
  succeeded: number,
  failed: number,
  cancelled: number,
  skipped: number,
  duration?: Histogram,
  lateness?: Histogram,
];

type Histogram = [sum: number, least: number, most: number, ...binsAndCounts: number[]];

/** Gives nothing for one that is damaged. A repair sets those aside. */
export function decodeTally(json: string): Tally | undefined {
  try {
    const tally = JSON.parse(json) as unknown[];
    const isHistogram = (part: unknown): boolean =>
      Array.isArray(part) &&
      part.length > 3 &&
      part.length % 2 === 1 &&
      part.every(Number.isFinite);
    const fits = tally.every((part, place) => (place < 5 ? Number.isFinite : isHistogram)(part));
    return fits && tally.length >= 5 ? (tally as Tally) : undefined;
  } catch {
    return undefined;
  }
}

export function sumTallies(tallies: Tally[]): OutcomeStats {
  const total = (place: 1 | 2 | 3 | 4): number =>
    tallies.reduce((sum, tally) => sum + tally[place], 0);
  const timings = (place: 5 | 6): Timings | null =>
    timingsOf(tallies.map((tally) => tally[place]).filter((part) => part !== undefined));
  return {
    succeeded: total(1),
    failed: total(2),
    cancelled: total(3),
    skipped: total(4),
    duration: timings(5),
    lateness: timings(6),
  };
}

function timingsOf(histograms: Histogram[]): Timings | null {
  if (histograms.length === 0) return null;
  const counts = new Map<number, number>();
  let [count, sum, minMs, maxMs] = [0, 0, Infinity, 0];
  for (const [ownSum, least, most, ...pairs] of histograms) {
    [sum, minMs, maxMs] = [sum + ownSum, Math.min(minMs, least), Math.max(maxMs, most)];
    for (let place = 0; place < pairs.length; place += 2) {
      const [bin = 0, inBin = 0] = pairs.slice(place, place + 2);
      counts.set(bin, (counts.get(bin) ?? 0) + inBin);
      count += inBin;
    }
  }
  const bins = [...counts].sort(([a], [b]) => a - b);

  // It takes the values in a bin to be spread evenly over as much of it as they can lie in.
  const percentile = (share: number): number => {
    let rank = Math.ceil(share * count);
    if (rank === count) return maxMs;
    for (const [bin, inBin] of bins) {
      if (rank <= inBin) {
        const [from, to] = [Math.max(startOf(bin), minMs), Math.min(startOf(bin + 1) - 1, maxMs)];
        return Math.round(from + (Math.max(to - from, 0) * (rank - 0.5)) / inBin);
      }
      rank -= inBin;
    }
    return maxMs;
  };
  return {
    meanMs: Math.round(sum / count),
    minMs,
    p50Ms: percentile(0.5),
    p95Ms: percentile(0.95),
    p99Ms: percentile(0.99),
    maxMs,
  };
}

/** The least value that falls in a bin. */
function startOf(bin: number): number {
  return bin === 0 ? 0 : 2 ** (Math.floor(bin / 2) - 1) * (bin % 2 === 0 ? 1 : 1.5);
}
