import type { JSX } from 'preact';
import type { Run } from '#engine';
import { span, stamp } from '../format.js';
import { hrefOf } from '../route.js';
import { Empty } from './states.js';
import { Card } from './values.js';

/** One bar for each run that has the measure, oldest first. */
export function Chart({
  title,
  runs,
  measure,
}: {
  title: string;
  runs: Run[];
  measure: (run: Run) => number | undefined;
}): JSX.Element {
  const bars = runs.toReversed().flatMap((run) => {
    const ms = measure(run);
    return ms === undefined ? [] : { run, ms };
  });
  const sorted = bars.map(({ ms }) => ms).sort((a, b) => a - b);
  const [median = 0, most = 0] = [sorted[Math.floor(sorted.length / 2)], sorted.at(-1)];
  const [first, last] = [bars[0], bars.at(-1)];
  if (!first || !last)
    return (
      <Card title={title}>
        <Empty title="Nothing to plot yet" />
      </Card>
    );

  const summary = `median ${span(median)}, at most ${span(most)}`;
  return (
    <Card title={title} aside={<span class="muted">{summary}</span>}>
      <div class="chart" role="img" aria-label={`${title}: ${summary}`}>
        <div class="scale">
          <span>{span(most)}</span>
          <span>0</span>
        </div>
        <div class="bars">
          {bars.map(({ run, ms }) => (
            <a
              key={run.id}
              class={`mark ${run.state}`}
              style={{ height: `${(100 * ms) / (most || 1)}%` }}
              href={hrefOf('runs', run.id)}
              title={`${stamp(run.scheduledAt)}: ${span(ms)}, ${run.state}`}
              tabIndex={-1}
            />
          ))}
        </div>
        <div class="range">
          <span>{stamp(first.run.scheduledAt)}</span>
          <span>{stamp(last.run.scheduledAt)}</span>
        </div>
      </div>
    </Card>
  );
}
