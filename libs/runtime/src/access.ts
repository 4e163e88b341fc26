import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { HOUR, invalid, quote } from '#core';
import type { Problem } from './problem.js';

export type Rights = 'write' | 'read';

export const SESSION_COOKIE = 'cronledger_session';

export const SESSION_MS = 12 * HOUR;

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i;

/** Who may use a process's HTTP port. The tokens come from the environment, never from a flag. */
export class Access {
  readonly #tokens: [Rights, string][] = [];

  constructor(readonly host: string) {
    const [write, read] = [
      process.env.CRONLEDGER_TOKEN?.trim(),
      process.env.CRONLEDGER_READ_TOKEN?.trim(),
    ];
    if (read && (!write || read === write))
      throw invalid('CRONLEDGER_READ_TOKEN needs a CRONLEDGER_TOKEN that differs from it');
    if (write) this.#tokens.push(['write', write]);
    if (read) this.#tokens.push(['read', read]);
  }

  get needsToken(): boolean {
    return this.#tokens.length > 0 || !LOOPBACK.test(this.host);
  }

  /** Throws if nobody could ever be let in. */
  requireWayIn(): void {
    if (this.needsToken && this.#tokens.length === 0)
      throw invalid(
        `${quote(this.host)} can be reached from other machines; set CRONLEDGER_TOKEN`,
        ['--host'],
      );
  }

  rightsOf({ headers }: IncomingMessage): Rights | undefined {
    if (!this.needsToken) return 'write';
    const bearer = /^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1];
    if (bearer !== undefined) return this.#tokens.find(([, token]) => same(bearer, token))?.[0];
    const session =
      new RegExp(`(?:^|; *)${SESSION_COOKIE}=([\\w.-]+)`).exec(headers.cookie ?? '')?.[1] ?? '';
    const endsAt = Number.parseInt(session, 10);
    return endsAt > Date.now()
      ? this.#tokens.find(([, token]) => same(session, sessionOf(token, endsAt)))?.[0]
      : undefined;
  }

  /** What a browser keeps in place of the token. Nothing if the token is wrong. */
  signIn(given: string): string | undefined {
    const [, token] = this.#tokens.find(([, one]) => same(given.trim(), one)) ?? [];
    return token && sessionOf(token, Date.now() + SESSION_MS);
  }

  /** The first reason not to serve a request. The API has a guard for each, in the same order. */
  refusal(request: IncomingMessage): Problem | undefined {
    return (
      this.tokenRefusal(request) ??
      this.readOnlyRefusal(request) ??
      this.hostRefusal(request) ??
      this.crossOriginRefusal(request)
    );
  }

  tokenRefusal(request: IncomingMessage): Problem | undefined {
    if (this.rightsOf(request)) return undefined;
    return {
      status: 401,
      code: 'Unauthorized',
      detail: 'send the token as "Authorization: Bearer TOKEN"',
    };
  }

  readOnlyRefusal(request: IncomingMessage): Problem | undefined {
    if (isRead(request) || this.rightsOf(request) === 'write') return undefined;
    return forbidden('this token can only read');
  }

  /** A page can point a name of its own at loopback, and is then of the same origin. */
  hostRefusal({ headers: { host = '' } }: IncomingMessage): Problem | undefined {
    if (this.needsToken || LOOPBACK.test(host.replace(/:\d*$/, ''))) return undefined;
    return forbidden('without CRONLEDGER_TOKEN, only localhost is served');
  }

  crossOriginRefusal(request: IncomingMessage): Problem | undefined {
    // A page cannot make a browser send a token that the page does not know.
    const sendsToken = this.needsToken && /^Bearer /i.test(request.headers.authorization ?? '');
    if (sendsToken || !isCrossOrigin(request)) return undefined;
    return forbidden('requests from other web pages are refused');
  }
}

export function isCrossOrigin(request: IncomingMessage): boolean {
  const { origin, host, 'sec-fetch-site': site, 'sec-fetch-mode': mode } = request.headers;
  // Following a link is harmless, as nothing changes on GET.
  if (isRead(request) && mode === 'navigate') return false;
  if (site !== undefined && site !== 'none') return site !== 'same-origin';
  return origin !== undefined && origin.replace(/^https?:\/\//, '') !== host;
}

function isRead({ method }: IncomingMessage): boolean {
  return method === 'GET' || method === 'HEAD';
}

function forbidden(detail: string): Problem {
  return { status: 403, code: 'Forbidden', detail };
}

function sessionOf(token: string, endsAt: number): string {
  return `${endsAt}.${createHmac('sha256', token).update(`cronledger session ${endsAt}`).digest('base64url')}`;
}

/** In constant time. Hashing first hides the length too. */
function same(given: string, secret: string): boolean {
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(hash(given), hash(secret));
}
