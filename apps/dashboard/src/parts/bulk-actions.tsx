import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { CancelReport, RetryReport } from '#engine';
import { type ApiError, type Live, request } from '../api.js';
import { count, number } from '../format.js';
import { Action, Field } from './action.js';
import { type Filter, FilterFacts, toBody } from './run-filter.js';
import { Loaded } from './states.js';
import { RunLink } from './values.js';

const NAMED = 3;
const RETRY_MS = 2000;

// There may be millions of runs to go through.
const PATIENT = { timeoutMs: 15 * 60_000 };

/** Asks what a bulk action would do, anew whenever `body` changes. Null asks nothing. */
function useDryRun<Report>(url: string, body: object | null): Live<Report> {
  const asked = JSON.stringify(body);
  const [answer, setAnswer] = useState<Live<Report> & { asked?: string }>({});
  useEffect(() => {
    let current = true;
    const ask = async (): Promise<void> => {
      if (!body || !current) return;
      const next = await request<Report>(url, { ...body, dryRun: true }, PATIENT).then(
        (data): Live<Report> => ({ data }),
        (error: unknown): Live<Report> => ({ error: error as ApiError }),
      );
      setAnswer((old) => (current ? { asked, ...next } : old));
      if (next.error?.isPassing) setTimeout(() => void ask(), RETRY_MS);
    };
    setAnswer({});
    void ask();
    return (): void => void (current = false);
  }, [url, asked]);
  return answer.asked === asked ? answer : {};
}

/** The filter is fixed while the dialog is open, so that what was counted is what is retried. */
export function RetryAll({ filter }: { filter: Filter }): JSX.Element {
  const [chosen, choose] = useState<Filter | null>(null);
  const body = chosen && toBody(chosen);
  const preview = useDryRun<RetryReport>('v1/retries', body);
  const retry = async ({ fromScratch }: Record<string, string>): Promise<JSX.Element> => {
    const options = { ...body, fromScratch: Boolean(fromScratch) };
    const { retried, refused } = await request<RetryReport>('v1/retries', options, PATIENT);
    return (
      <>
        Retried {count(retried.length, 'run')}
        {refused.length > 0 && `, and left ${number(refused.length)} alone`}.
        {retried.length > 0 && (retried.length > NAMED ? ' The first retries: ' : ' See ')}
        {retried.slice(0, NAMED).map(({ id }, index) => [index > 0 && ', ', <RunLink id={id} />])}
      </>
    );
  };
  return (
    <Action
      label="Retry all"
      act={retry}
      disabled={!preview.data?.retried.length}
      onToggle={(open) => choose(open ? { state: 'failed', ...filter } : null)}
    >
      <FilterFacts filter={chosen ?? {}} />
      <Loaded live={preview}>
        {({ retried, refused }) => (
          <p>
            <strong>{count(retried.length, 'run')} will be retried.</strong>
            {refused.length > 0 && (
              <>
                {' '}
                {number(refused.length)} will be left alone, such as{' '}
                <RunLink id={refused[0]?.id ?? ''} />, as work is not retried once it has succeeded
                or while it is under way.
              </>
            )}
          </p>
        )}
      </Loaded>
      <Field label="Call their stored steps again" name="fromScratch" type="checkbox" />
    </Action>
  );
}

export function CancelAll({ filter }: { filter: Filter }): JSX.Element {
  const [chosen, choose] = useState<Filter | null>(null);
  const body = chosen && toBody(chosen);
  const preview = useDryRun<CancelReport>('v1/cancellations', body);
  const cancel = async (): Promise<string> => {
    const { cancelled } = await request<CancelReport>('v1/cancellations', { ...body }, PATIENT);
    return `Cancelled ${count(cancelled, 'run')}.`;
  };
  return (
    <Action
      label="Cancel all"
      act={cancel}
      disabled={!preview.data?.cancelled}
      onToggle={(open) => choose(open ? filter : null)}
    >
      <FilterFacts filter={chosen ?? {}} />
      <Loaded live={preview}>
        {({ cancelled }) => (
          <p>
            <strong>{count(cancelled, 'unfinished run')} will be cancelled.</strong> So will any
            that come to match meanwhile. Attempts under way are told to stop.
          </p>
        )}
      </Loaded>
    </Action>
  );
}
