import type { JSX } from 'preact';
import { Choice } from './finding.js';

/** How far back the statistics on a page go. Each step gives a chart 60 points or a few less. */
export interface Range {
  since: string;
  step: string;
  words: string;
}

const DAY: Range = { since: '24h', step: '30m', words: '24 hours' };
const RANGES: Range[] = [
  { since: '1h', step: '1m', words: 'hour' },
  { since: '6h', step: '10m', words: '6 hours' },
  DAY,
  { since: '7d', step: '3h', words: '7 days' },
  { since: '30d', step: '12h', words: '30 days' },
];

export const rangeOf = (name: string | undefined): Range =>
  RANGES.find(({ since }) => since === name) ?? DAY;

export function RangeChoice({ range }: { range: Range }): JSX.Element {
  return (
    <Choice
      label="How far back"
      name="range"
      value={range.since}
      options={RANGES.map(({ since, words }) => [since, `Last ${words}`])}
    />
  );
}
