import { z } from 'zod';
import { CronledgerError, is, quote, within } from '#core';
import { sendMessage, type Store } from '#redis';
import { MAX_UNREAD_MESSAGES, toStoredJson } from '../steps/limits.js';
import { key } from './enqueue.js';
import { noSuchRun } from './retry.js';

/** The options of `runs.send`. */
export interface SendOptions {
  /** A repeat of this key sends nothing more to this run, and is no error even once the run has ended. */
  key?: string;
}

/** What `runs.send` resolves to. */
export interface Sent {
  /** False when the run had already been sent a message with this `key`. */
  sent: boolean;
}

const sendOptions = is.strict({ key: z.optional(key) });

const REFUSALS = {
  finished: 'it has already ended',
  'no-handler': 'only a handler can receive one, and this run is a command or an HTTP call',
  limit: `it has reached the limit of ${MAX_UNREAD_MESSAGES} unread messages`,
};

export async function send(
  store: Store,
  id: string,
  given: { name: unknown; data: unknown; options: unknown },
): Promise<Sent> {
  const name = within(['name'], () => is.parse(is.name, given.name));
  const data = within(['data'], () => toStoredJson(given.data)) ?? 'null';
  const answer = await sendMessage(store, {
    id,
    name,
    data,
    ...is.parse(sendOptions, given.options),
  });
  if (answer === 'sent' || answer === 'repeated') return { sent: answer === 'sent' };
  if (answer === 'missing') throw noSuchRun(id);
  throw new CronledgerError(
    'WrongState',
    `cannot send a message to ${quote(id)}: ${REFUSALS[answer]}`,
  );
}
