import type { ComponentChildren, JSX } from 'preact';
import type { Run } from '#engine';
import { count, spanBetween } from '../format.js';
import { hrefOf } from '../route.js';
import { JobLink } from './links.js';
import { Table } from './table.js';
import { RunLink, ScheduleLink, State, Time } from './values.js';

export function RunTable({ runs, named }: { runs: Run[]; named?: boolean }): JSX.Element {
  const subject = {
    title: 'Schedule or job',
    look: 'roomy',
    cell: ({ schedule, job, group }: Run): JSX.Element => (
      <>
        {schedule === null ? <JobLink name={job ?? ''} /> : <ScheduleLink name={schedule} />}
        {group !== null && <bdi class="under">{group}</bdi>}
      </>
    ),
  };
  return (
    <Table
      rows={runs}
      keyOf={({ id }) => id}
      columns={[
        {
          title: 'Run',
          look: 'run',
          cell: ({ id, scheduledAt }) => (
            <a href={hrefOf('runs', id)}>
              <Time at={scheduledAt} />
              <small class="id" title={id}>
                <bdi>{id}</bdi>
              </small>
            </a>
          ),
        },
        ...(named ? [subject] : []),
        { title: 'State', look: 'tight', cell: (run) => <State run={run} /> },
        { title: 'Why', look: 'why', cell: why },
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

function why({
  state,
  reason,
  count: ticks,
  retryOf,
  retriedBy,
  attemptHistory,
}: Run): ComponentChildren {
  const error = state === 'succeeded' ? undefined : attemptHistory.at(-1)?.error?.split('\n', 1)[0];
  const parts = [
    reason,
    ticks !== null && ticks > 1 && count(ticks, 'tick'),
    retryOf && (
      <>
        repeats <RunLink id={retryOf} />
      </>
    ),
    retriedBy && (
      <>
        retried as <RunLink id={retriedBy} />
      </>
    ),
  ].filter(Boolean);
  return [
    parts.map((part, index) => [index > 0 && ', ', part]),
    error && (
      <small title={error}>
        <bdi>{error}</bdi>
      </small>
    ),
  ];
}
