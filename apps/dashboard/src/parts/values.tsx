import type { ComponentChildren, JSX } from 'preact';
import type { Run, ScheduleStatus } from '#engine';
import { count, relative, stamp } from '../format.js';
import { hrefOf } from '../route.js';
import { currentZone } from '../zone.js';

export function Badge({
  tone,
  children,
}: {
  tone: string;
  children: ComponentChildren;
}): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function State({ run: { state } }: { run: Pick<Run, 'state'> }): JSX.Element {
  return <Badge tone={state}>{state}</Badge>;
}

export function Time({ at }: { at: string }): JSX.Element {
  return (
    <time dateTime={at} title={at}>
      {stamp(at)}
    </time>
  );
}

export function Ago({ at }: { at: string }): JSX.Element {
  return (
    <time dateTime={at} title={stamp(at)}>
      {relative(at)}
    </time>
  );
}

/** `bdi` keeps a name in a right-to-left script from reordering what is around it. */
export function ScheduleLink({ name }: { name: string }): JSX.Element {
  return (
    <a href={hrefOf('schedules', name)}>
      <bdi>{name}</bdi>
    </a>
  );
}

export function RunLink({ id }: { id: string }): JSX.Element {
  return (
    <a class="id" href={hrefOf('runs', id)}>
      <bdi>{id}</bdi>
    </a>
  );
}

export function Rule({
  status: { rule, definition, upstreams },
}: {
  status: ScheduleStatus;
}): JSX.Element {
  const { timeZone = 'UTC' } = definition;
  // A rule's times are the only ones that are not in the page's zone.
  const hasZone = timeZone !== 'UTC' || (currentZone() !== 'UTC' && definition.cron !== undefined);
  return (
    <>
      {rule}
      {hasZone && <span class="muted"> · {timeZone}</span>}
      {upstreams.length > 0 && (
        <span class="muted">
          {' '}
          · after{' '}
          <bdi>
            {upstreams.length > 2 ? count(upstreams.length, 'schedule') : upstreams.join(' and ')}
          </bdi>
        </span>
      )}
    </>
  );
}

export function NextTick({
  status: { halted, stalledUntil, definition, pause, oneOff, nextDueAt },
}: {
  status: ScheduleStatus;
}): JSX.Element {
  if (halted !== null) return <Badge tone="failed">halted</Badge>;
  if (stalledUntil !== null) return <Badge tone="failed">stalled</Badge>;
  if (oneOff) return <State run={{ state: oneOff.state ?? 'waiting' }} />;
  if (definition.suspend ?? false) return <Badge tone="waiting">suspended</Badge>;
  if (pause) return <Badge tone="waiting">paused</Badge>;
  return nextDueAt ? <Ago at={nextDueAt} /> : <span class="muted">none</span>;
}

/** The tick that the next run is for, if that is not when it is due. */
export function NominalTick({
  status: { nextDueAt, nextDueTick },
}: {
  status: ScheduleStatus;
}): JSX.Element | null {
  if (!nextDueTick || nextDueTick === nextDueAt) return null;
  return (
    <small>
      for the tick of <Time at={nextDueTick} />
    </small>
  );
}

/** Leaves out the facts that do not apply. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): JSX.Element {
  const shown = Object.entries(facts).filter(([, value]) => value);
  return (
    <dl class="facts">
      {shown.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Json({ value }: { value: unknown }): JSX.Element {
  return <pre tabIndex={0}>{JSON.stringify(value, null, 2)}</pre>;
}

export function Card({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <div class="card-head">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function Sentences({ sentences: [answer, ...rest] }: { sentences: string[] }): JSX.Element {
  return (
    <div class="sentences">
      <p class="answer">{answer}</p>
      {rest.map((sentence) => (
        <p>{sentence}</p>
      ))}
    </div>
  );
}
