import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { BackfillTick } from '#engine';
import { type ApiError, request, scheduleUrl } from '../api.js';
import { capital, count, number } from '../format.js';
import { Action, Field } from './action.js';
import { readFields, TimeField } from './time-field.js';
import { Time } from './values.js';

const TYPING_MS = 300;
const RETRY_MS = 2000;
const LISTED = 100;
const FORCE = 'Also run ticks that have no record';

const STANDINGS: Record<BackfillTick['standing'], string> = {
  missing: 'will run',
  succeeded: 'has succeeded',
  unfinished: 'is unfinished',
  unknown: 'has no record',
};

interface Preview {
  ticks?: BackfillTick[];
  force?: boolean;
  error?: string;
}

const toRun = ({ ticks = [], force }: Preview): BackfillTick[] =>
  ticks.filter(({ standing }) => standing === 'missing' || (force && standing === 'unknown'));

const unknownIn = ({ ticks = [] }: Preview): number =>
  ticks.filter(({ standing }) => standing === 'unknown').length;

/** Shows the ticks of a range as it is typed, and runs only what it has shown. */
export function Backfill({ name }: { name: string }): JSX.Element {
  const url = `${scheduleUrl(name)}/backfill`;
  const [typed, setTyped] = useState<{ form: HTMLFormElement }>();
  const [preview, setPreview] = useState<Preview>({});

  useEffect(() => {
    if (!typed?.form.checkValidity()) return undefined;
    let current = true;
    const look = async (): Promise<void> => {
      try {
        const { from, to, force } = await readFields(typed.form);
        const ticks = await request<BackfillTick[]>(url, { from, to, dryRun: true });
        if (current) setPreview({ ticks, force: Boolean(force) });
      } catch (error) {
        if (!current) return;
        setPreview({ error: (error as ApiError).message });
        if ((error as ApiError).isPassing) timer = setTimeout(() => void look(), RETRY_MS);
      }
    };
    let timer = setTimeout(() => void look(), TYPING_MS);
    return (): void => {
      current = false;
      clearTimeout(timer);
    };
  }, [typed, url]);

  const change = (form?: HTMLFormElement | null): void => {
    setPreview({});
    setTyped(form ? { form } : undefined);
  };
  const wanted = toRun(preview);
  const backfill = async (): Promise<string> => {
    const range = { from: wanted[0]?.scheduledAt, to: wanted.at(-1)?.scheduledAt };
    const ticks = await request<BackfillTick[]>(url, { ...range, force: preview.force });
    return `Made ${count(ticks.filter(({ run }) => run).length, 'run')}.`;
  };
  const isRefused = unknownIn(preview) > 0 && !preview.force;

  return (
    <Action
      label="Backfill"
      disabled={wanted.length === 0 || isRefused}
      onToggle={() => change()}
      act={backfill}
    >
      <p>Runs the past ticks in a range that have no successful run, oldest first.</p>
      <div class="stack" onInput={({ currentTarget }) => change(currentTarget.closest('form'))}>
        <TimeField label="From" name="from" required />
        <TimeField label="To, inclusive" name="to" end required />
        <Field label={FORCE} name="force" type="checkbox" />
      </div>
      <div class="stack" aria-live="polite">
        {preview.error && <p class="banner">{capital(preview.error)}</p>}
        {isRefused ? (
          <p class="banner note">
            The ledger has no record of {count(unknownIn(preview), 'tick')}, which may have
            succeeded. Narrow the range, or choose “{FORCE}”.
          </p>
        ) : (
          preview.ticks && (
            <strong>
              Of {count(preview.ticks.length, 'tick')} in that range, {number(wanted.length)} will
              be run.
            </strong>
          )
        )}
      </div>
      <Ticks preview={preview} />
    </Action>
  );
}

function Ticks({ preview: { ticks = [], force } }: { preview: Preview }): JSX.Element | null {
  if (ticks.length === 0) return null;
  return (
    <ul class="ticks" tabIndex={0} aria-label="Ticks in the range">
      {ticks.slice(0, LISTED).map(({ scheduledAt, standing, beforeCreation }) => (
        <li key={scheduledAt}>
          <Time at={scheduledAt} />
          <span class="muted">
            {STANDINGS[force && standing === 'unknown' ? 'missing' : standing]}
            {beforeCreation && ', before creation'}
          </span>
        </li>
      ))}
      {ticks.length > LISTED && (
        <li>
          <span>
            and {number(ticks.length - LISTED)} more, up to{' '}
            <Time at={ticks.at(-1)?.scheduledAt ?? ''} />
          </span>
        </li>
      )}
    </ul>
  );
}
