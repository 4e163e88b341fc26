import { invalid } from '#core';

export interface Address {
  /** What ioredis connects to. It may hold a password, so it is never shown. */
  target: string;
  /** The host and port, or the socket's path. */
  shown: string;
}

/** Reads `redis://`, `rediss://`, `unix://` or the absolute path of a socket. */
export function parseAddress(given: string): Address {
  const text = given.trim().replace(/^unix:\/\/(?=\/)/i, '');
  if (/^\/(?!\/)/.test(text)) return { target: text, shown: text.replace(/\?.*/s, '') };

  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !isSound(url)) {
    throw invalid(
      'the Redis URL is not valid; expected redis://[user:password@]host[:port][/database], ' +
        'rediss://… or the path of a socket, with any symbols in the password percent-encoded',
    );
  }
  return { target: url.href, shown: `${url.hostname}:${url.port || 6379}` };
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
