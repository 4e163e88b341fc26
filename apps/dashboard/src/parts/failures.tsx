import type { JSX } from 'preact';
import type { CommonError, Failures } from '#engine';
import { useLive, withQuery } from '../api.js';
import { count, number } from '../format.js';
import { hrefOf } from '../route.js';
import { CancelAll, RetryAll } from './bulk-actions.js';
import type { Range } from './range.js';
import { runsHref } from './run-filter.js';
import { Empty, Loaded } from './states.js';
import { Ago, Card } from './values.js';

const SHOWN = 20;

export function FailuresByError({ job, range }: { job: string; range: Range }): JSX.Element {
  const live = useLive<Failures>(withQuery('v1/failures', { job, since: range.since }), 15_000);
  const { examined = 0, more, since } = live.data ?? {};
  const scope = more
    ? `Looked at the newest ${count(examined, 'failed run')}; there may be more`
    : examined > 0 && `Looked at ${count(examined, 'failed run')}, all that history holds`;
  return (
    <Card title="Failures by error" aside={<span class="muted">{scope}</span>}>
      <Loaded live={live}>
        {({ errors }) =>
          errors.length === 0 ? (
            <Empty title={`No failed run was found from the last ${range.words}`} />
          ) : (
            <ul class="errors">
              {errors.slice(0, SHOWN).map((one) => (
                <ErrorRow
                  key={one.error ?? one.message}
                  common={one}
                  job={job}
                  since={since ?? undefined}
                />
              ))}
              {errors.length > SHOWN && (
                <li>
                  <a href={runsHref({ state: 'failed', job, since: since ?? undefined })}>
                    {count(errors.length - SHOWN, 'rarer error')} among the failed runs
                  </a>
                </li>
              )}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}

function ErrorRow({
  common: { message, error, count: runs, retried, firstAt, lastAt, latest },
  job,
  since,
}: {
  common: CommonError;
  job: string;
  since: string | undefined;
}): JSX.Element {
  const failed = { state: 'failed', job, error: error ?? undefined, since };
  return (
    <li>
      <b>{number(runs)}</b>
      <div>
        <a href={runsHref(failed)}>
          <bdi>{message}</bdi>
        </a>
        <p class="muted">
          {runs > 1 && (
            <>
              First <Ago at={firstAt} />.{' '}
            </>
          )}
          <a href={hrefOf('runs', latest)}>The latest</a> <Ago at={lastAt} />.
          {retried > 0 && ` ${number(retried)} retried.`}
        </p>
      </div>
      {error !== null && (
        <div class="actions">
          <RetryAll filter={failed} />
          <CancelAll filter={{ job, error }} />
        </div>
      )}
    </li>
  );
}
