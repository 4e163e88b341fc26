import { invalid } from '#core';

export interface Address {
  /** What ioredis connects to. It may hold a password, so it is never shown. */
  target: string;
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
    shown: `${url.hostname}:${url.port || 6379}`,
    isRevealedBy: (value) =>
      isSame(value) || holdsPassword(value) || (passwords.length > 0 && value.includes(text)),
  };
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
