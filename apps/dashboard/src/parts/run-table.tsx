import type { JSX } from 'preact';
import type { Run } from '#engine';
import { count, spanBetween } from '../format.js';
import { hrefOf } from '../route.js';
import { Table } from './table.js';
import { ScheduleLink, State, Time } from './values.js';

export function RunTable({ runs, named }: { runs: Run[]; named?: boolean }): JSX.Element {
  const subject = {
    title: 'Schedule or job',
    cell: ({ schedule, job }: Run): JSX.Element =>
      schedule === null ? <bdi>{job}</bdi> : <ScheduleLink name={schedule} />,
  };
  return (
    <Table
      rows={runs}
      keyOf={({ id }) => id}
      columns={[
        {
          title: 'Scheduled',
          look: 'tight',
          cell: (run) => (
            <a href={hrefOf('runs', run.id)}>
              <Time at={run.scheduledAt} />
            </a>
          ),
        },
        ...(named ? [subject] : []),
        { title: 'State', look: 'tight', cell: (run) => <State run={run} /> },
        { title: 'Why', cell: why },
        {
          title: 'Late',
          look: 'number extra',
          cell: (run) => (run.retryOf ? '' : spanBetween(run.dueAt, run.startedAt)),
        },
        {
          title: 'Took',
          look: 'number',
          cell: (run) => spanBetween(run.startedAt, run.finishedAt ?? new Date().toISOString()),
        },
        { title: 'Attempts', look: 'number extra', cell: (run) => run.attempts || '' },
      ]}
    />
  );
}

function why({ reason, count: ticks, retryOf }: Run): string {
  return [
    reason,
    ticks !== null && ticks > 1 && count(ticks, 'tick'),
    retryOf && 'a retry or backfill',
  ]
    .filter(Boolean)
    .join(', ');
}
