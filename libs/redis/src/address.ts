import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { invalid } from '#core';

export interface Address {
  /** What ioredis connects to. It may hold a password, so it is never shown. */
  target: string;
  tls?: ConnectionOptions;
  /** The host and port, or the socket's path. */
  shown: string;
  /** Whether a variable's value would give this server, or its password, to a command. */
  isRevealedBy: (value: string) => boolean;
}

/** Reads `redis://`, `rediss://`, `unix://` or the absolute path of a socket. */
export function parseAddress(given: string): Address {
  const text = given.trim().replace(/^unix:\/\/(?=\/)/i, '');
  const isSame = (value: string): boolean => [given.trim(), text].includes(value.trim());
  if (/^\/(?!\/)/.test(text))
    return { target: text, shown: text.replace(/\?.*/s, ''), isRevealedBy: isSame };

  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !isSound(url)) {
    throw invalid(
      'the Redis URL is not valid; expected redis://[user:password@]host[:port][/database], ' +
        'rediss://… or the path of a socket, with any symbols in the password percent-encoded',
    );
  }
  const passwords = [
    url.password,
    decodeURIComponent(url.password),
    url.searchParams.get('password') ?? '',
  ].filter(Boolean);
  const holdsPassword = (value: string): boolean =>
    passwords.some((password) => value === password || value.includes(`:${password}@`));
  return {
    target: url.href,
    tls: url.protocol === 'rediss:' ? tlsOf(url) : undefined,
    shown: `${url.hostname}:${url.port || 6379}`,
    isRevealedBy: (value) =>
      isSame(value) || holdsPassword(value) || (passwords.length > 0 && value.includes(text)),
  };
}

/** `?ca=`, `?cert=` and `?key=` name PEM files. */
function tlsOf({ hostname, searchParams }: URL): ConnectionOptions {
  // Node sends no server name unless told to, and hosted servers route by it.
  const tls: ConnectionOptions = isIP(hostname.replace(/[[\]]/g, ''))
    ? {}
    : { servername: hostname };
  for (const name of ['ca', 'cert', 'key'] as const) {
    const path = searchParams.get(name);
    try {
      if (path !== null) tls[name] = readFileSync(path);
    } catch (error) {
      throw invalid(
        `the file in the Redis URL's "${name}" cannot be read (${String((error as NodeJS.ErrnoException).code)})`,
      );
    }
  }
  return tls;
}

// A raw / ? or # in a password makes its first half the port and its second half the path.
function isSound(url: URL): boolean {
  try {
    decodeURIComponent(url.username + url.password);
  } catch {
    return false;
  }
  return (
    /^rediss?:$/.test(url.protocol) &&
    url.hostname !== '' &&
    /^\/?\d*$/.test(url.pathname) &&
    !(url.search + url.hash).includes('@')
  );
}
