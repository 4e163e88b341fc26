import { createHash } from 'node:crypto';
import { z } from 'zod';
import { plural, quote, toIso } from '#core';
import type { StoredAlert } from '#redis';
import type { Post } from './webhook.js';

/** An alert as a webhook gets it. */
export interface Alert {
  status: StoredAlert['status'];
  kind: StoredAlert['incident']['kind'];
  incident: string;
  ledger: string;
  schedule: string | null;
  job: string | null;
  run: string | null;
  reason: string | null;
  since: string;
  at: string;
  message: string;
}

// Up to this many are posted singly, which is what a receiver that opens tickets wants.
const MAX_POSTED_SINGLY = 3;

// Slack and Google Chat cut or refuse a text of more than about 4,000 characters.
const MAX_TEXT_LENGTH = 3500;

const storedAlert = z.object({
  status: z.enum(['firing', 'resolved']),
  at: z.number(),
  incident: z.union([
    z.looseObject({ kind: z.literal('RunFailed'), since: z.number() }),
    z.looseObject({ kind: z.string(), since: z.number(), message: z.string() }),
  ]),
});

/** Throws if the record is damaged. */
export function alertOf(json: string, ledger: string): Alert {
  const { status, at, incident } = storedAlert.parse(JSON.parse(json)) as StoredAlert;
  const { kind, since } = incident;
  const {
    schedule = null,
    job = null,
    run = null,
    reason = null,
  } = kind === 'RunFailed' ? incident : {};
  return {
    status,
    kind,
    incident: digestOf([ledger, kind, schedule ?? job, since]),
    ledger,
    schedule,
    job,
    run,
    reason,
    since: toIso(since),
    at: toIso(at),
    message: sentenceOf(status, incident),
  };
}

/** How many of the waiting alerts, from the oldest, go in the next post. */
export function countForPost(waiting: Alert[]): number {
  if (waiting.length <= MAX_POSTED_SINGLY) return 1;
  let length = 0;
  const excess = waiting.findIndex(
    ({ message }) => (length += escaped(message).length + 1) > MAX_TEXT_LENGTH,
  );
  return excess < 0 ? waiting.length : Math.max(excess, 1);
}

/** A post of several has the fields of one of them too, for a receiver that looks no further. */
export function postOf(alerts: Alert[], dropped: number, ledger: string): Post {
  const first = alerts.find(({ status }) => status === 'firing') ?? alerts[0];
  const gathered = alerts.length > 1;
  const message = [
    ...(gathered ? [`${alerts.length} alerts:`] : []),
    ...alerts.map((alert) => alert.message),
    ...(dropped > 0 ? [describeDropped(dropped)] : []),
  ].join('\n');
  const keys = alerts.map(({ incident, status }) => `${incident}-${status}`);
  return {
    idempotencyKey: gathered ? digestOf(keys) : keys.join(),
    body: {
      ...first,
      message,
      text: escaped(`[${ledger}] ${message}`),
      ...(gathered && { alerts }),
      ...(dropped > 0 && { dropped }),
    },
  };
}

export function describeDropped(count: number): string {
  return `dropped ${plural(count, 'older alert')}, as too many were waiting for the webhook`;
}

function digestOf(parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);
}

/** For Slack and its like, which would take <!channel> in a name for a command. */
function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function sentenceOf(status: StoredAlert['status'], incident: StoredAlert['incident']): string {
  if (incident.kind !== 'RunFailed')
    return status === 'firing' ? incident.message : `Resolved: ${incident.message}`;
  const { schedule, job, run, reason, count, endedBy } = incident;
  if (status === 'firing')
    return `${quote(schedule ?? job)} failed with ${reason}, in the run ${run}`;
  return `Resolved: ${quote(schedule ?? job)} ${endedBy ? 'has succeeded' : schedule === undefined ? 'has gone quiet' : 'was removed'} after ${plural(count, 'failed run')}`;
}
