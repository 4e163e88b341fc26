import { DateTime } from 'luxon';
import { HOUR, SECOND } from '#core';

export interface Post {
  body: object;
  idempotencyKey: string;
}

export interface Answer {
  /** A post that is `refused` would be refused again. One that `failed` may yet have been taken. */
  outcome: 'accepted' | 'refused' | 'throttled' | 'failed';
  /** The HTTP status, or the code of the error. */
  status: number | string;
  /** How long to leave the webhook alone. */
  waitMs: number;
}

export const REQUEST_MS = 4 * SECOND;

// Slack and Google Chat take one post a second.
const BETWEEN_POSTS_MS = SECOND;
const LONGEST_BACKOFF_MS = 30 * SECOND;

// One mistaken header must not silence alerts for days.
const LONGEST_RETRY_AFTER_MS = HOUR;

/** Where alerts go. The URL is a secret, so no answer has it. */
export class Webhook {
  #failures = 0;

  constructor(private readonly url: string) {}

  async send({ body, idempotencyKey }: Post): Promise<Answer> {
    const { status, headers } = await fetch(this.url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'idempotency-key': idempotencyKey },
      body: JSON.stringify(body),
      redirect: 'manual',
      signal: AbortSignal.timeout(REQUEST_MS),
    }).then(
      async (response) => (await response.body?.cancel().catch(() => undefined), response),
      (error: unknown) => ({
        status: (error as { cause?: { code?: string } }).cause?.code ?? (error as Error).name,
        headers: new Headers(),
      }),
    );
    const outcome = outcomeOf(status);
    this.#failures = outcome === 'accepted' || outcome === 'refused' ? 0 : this.#failures + 1;
    const askedMs = retryAfterMs(headers);
    const waitMs =
      askedMs === undefined
        ? Math.min(BETWEEN_POSTS_MS * 2 ** this.#failures, LONGEST_BACKOFF_MS)
        : Math.min(Math.max(askedMs, BETWEEN_POSTS_MS), LONGEST_RETRY_AFTER_MS);
    return { outcome, status, waitMs };
  }
}

function outcomeOf(status: Answer['status']): Answer['outcome'] {
  if (typeof status === 'number' && status < 300) return 'accepted';
  if (status === 400 || status === 413 || status === 422) return 'refused';
  return status === 429 ? 'throttled' : 'failed';
}

/** `Retry-After` is seconds or a date. A date is by the server's clock, so it counts from the reply's own. */
export function retryAfterMs(headers: Headers): number | undefined {
  const asked = headers.get('retry-after') ?? '';
  if (/^\d+(\.\d+)?$/.test(asked)) return Math.ceil(Number(asked) * SECOND);
  const [until, now] = [asked, headers.get('date') ?? ''].map((text) =>
    DateTime.fromHTTP(text).toMillis(),
  );
  return until ? until - (now || Date.now()) : undefined;
}
