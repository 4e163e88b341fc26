import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { CronledgerError, invalid, messageOf, quote } from '#core';
import type { Sessions } from '#redis';
import type { Problem } from './problem.js';
import {
  cookiesOf,
  headerToClear,
  headerToSet,
  newCookie,
  SESSION_MS,
  sign,
} from './session-cookies.js';

export type Rights = 'write' | 'read';

interface Session {
  id: string;
  rights: Rights;
}

const UNAUTHORIZED = {
  status: 401,
  code: 'Unauthorized',
  detail: 'send the token as "Authorization: Bearer TOKEN"',
};

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i;

/** Who may use a process's HTTP port. The tokens come from the environment, never from a flag. */
export class Access {
  /** Set once Redis has answered. */
  sessions: Sessions | undefined;
  readonly #tokens: [Rights, string][] = [];
  /** For each request with a signed cookie: its live sessions, or why Redis could not say. */
  readonly #found = new WeakMap<IncomingMessage, Session[] | Problem>();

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

  /** Asks the ledger about a request's cookies. It comes before any other question about the request. */
  async findSessions(request: IncomingMessage): Promise<void> {
    const signed = bearerOf(request) === undefined ? this.#signedSessions(request) : [];
    if (signed.length === 0) return;
    try {
      const live = await this.#stored().liveAmong(signed.map(({ id }) => id));
      this.#found.set(
        request,
        signed.filter(({ id }) => live.includes(id)),
      );
    } catch (error) {
      const code = error instanceof CronledgerError ? error.code : 'RedisUnavailable';
      this.#found.set(request, { status: 503, code, detail: messageOf(error) });
    }
  }

  rightsOf(request: IncomingMessage): Rights | undefined {
    if (!this.needsToken) return 'write';
    const bearer = bearerOf(request);
    if (bearer !== undefined) return this.#tokens.find(([, token]) => same(bearer, token))?.[0];
    return this.#liveSessions(request).at(-1)?.rights;
  }

  /** Why it is unknown whether the request's session has ended, if it is. */
  outageOf(request: IncomingMessage): Problem | undefined {
    const found = this.#found.get(request);
    return Array.isArray(found) ? undefined : found;
  }

  /** Replaces the browser's session. Resolves to `Set-Cookie` headers, or to nothing if the token is wrong. */
  async signIn(request: IncomingMessage, given: string): Promise<string[] | undefined> {
    const [, token] = this.#tokens.find(([, one]) => same(given.trim(), one)) ?? [];
    if (!token) return undefined;
    const cookie = newCookie(token);
    const replaced = this.#liveSessions(request).map(({ id }) => id);
    await this.#stored().start(cookie.id, SESSION_MS, replaced);
    const secure = request.headers.origin?.startsWith('https:') ?? false;
    return [headerToSet(cookie, secure), ...replaced.map(headerToClear)];
  }

  /** Ends the browser's session on every server of the ledger. Resolves to `Set-Cookie` headers. */
  async signOut(request: IncomingMessage): Promise<string[]> {
    const ids = this.#liveSessions(request).map(({ id }) => id);
    if (ids.length > 0) await this.#stored().end(ids);
    return ids.map(headerToClear);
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
    return this.outageOf(request) ?? UNAUTHORIZED;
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

  /** Another ledger's server may have the same token, so some of these may be its sessions. */
  #signedSessions(request: IncomingMessage): Session[] {
    return cookiesOf(request).flatMap((cookie) =>
      this.#tokens
        .filter(([, token]) => same(cookie.signature, sign(cookie, token)))
        .map(([rights]) => ({ id: cookie.id, rights })),
    );
  }

  #liveSessions(request: IncomingMessage): Session[] {
    const found = this.#found.get(request);
    return Array.isArray(found) ? found : [];
  }

  #stored(): Sessions {
    if (this.sessions) return this.sessions;
    throw new CronledgerError('RedisUnavailable', 'Redis has not answered yet');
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

function bearerOf({ headers }: IncomingMessage): string | undefined {
  return /^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1];
}

/** In constant time. Hashing first hides the length too. */
function same(given: string, secret: string): boolean {
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(hash(given), hash(secret));
}
