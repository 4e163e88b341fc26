import { createHmac, randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { HOUR, SECOND } from '#core';

export const SESSION_MS = 12 * HOUR;

// A browser sends a cookie to every port of its host. With the id in the name, no server replaces another's.
const NAME = 'cronledger_session_';
const COOKIE = new RegExp(`(?:^|; *)${NAME}([0-9a-f]{24})=(\\d{1,15})\\.([\\w-]+)`, 'g');

/** What a browser keeps in place of a token. */
export interface SessionCookie {
  id: string;
  endsAt: number;
  signature: string;
}

export function newCookie(token: string): SessionCookie {
  const session = { id: randomBytes(12).toString('hex'), endsAt: Date.now() + SESSION_MS };
  return { ...session, signature: sign(session, token) };
}

export function sign({ id, endsAt }: Omit<SessionCookie, 'signature'>, token: string): string {
  return createHmac('sha256', token)
    .update(`cronledger session ${id} ${endsAt}`)
    .digest('base64url');
}

/** Those that have not expired, whichever server they are for. */
export function cookiesOf({ headers }: IncomingMessage): SessionCookie[] {
  return [...(headers.cookie ?? '').matchAll(COOKIE)]
    .map(([, id = '', endsAt, signature = '']) => ({ id, endsAt: Number(endsAt), signature }))
    .filter(({ endsAt }) => endsAt > Date.now());
}

/** It has no `Path`, so the browser keeps it for the path under which a proxy serves the sign-in page. */
export function headerToSet({ id, endsAt, signature }: SessionCookie, secure: boolean): string {
  const attributes = `Max-Age=${SESSION_MS / SECOND}; HttpOnly; SameSite=Lax${secure ? '; Secure' : ''}`;
  return `${NAME}${id}=${endsAt}.${signature}; ${attributes}`;
}

export function headerToClear(id: string): string {
  return `${NAME}${id}=; Max-Age=0`;
}
