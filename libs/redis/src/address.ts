import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { invalid } from '#core';

export interface Node {
  host: string;
  port: number;
}

export interface Address {
  /** `server` turns out to be a cluster if its node says so. */
  kind: 'server' | 'sentinel' | 'cluster';
  /** A socket's path, in place of the nodes. */
  path?: string;
  nodes: Node[];
  /** The name that the sentinels know the primary by. */
  primary?: string;
  /** These hold passwords, so they are never shown. */
  access: {
    username?: string;
    password?: string;
    sentinelPassword?: string;
    db?: number;
    family?: number;
    tls?: ConnectionOptions;
  };
  /** The hosts and ports, or the socket's path. */
  shown: string;
  /** Whether a variable's value would give this server, or its password, to a command. */
  isRevealedBy: (value: string) => boolean;
}

const SCHEME = /^(rediss?)(?:\+(sentinel|cluster))?:\/\/(?:([^/?#]*)@)?([^/?#]*)(.*)$/is;

const PORTS = { server: 6379, cluster: 6379, sentinel: 26_379 };

/** Reads a URL in any of the forms in docs/deployment.md, or the absolute path of a socket. */
export function parseAddress(given: string): Address {
  const text = given.trim().replace(/^unix:\/\/(?=\/)/i, '');
  const address = /^\/(?!\/)/.test(text) ? socketIn(text) : urlIn(text);
  const { password, sentinelPassword } = address.access;
  const passwords = [password, sentinelPassword].flatMap((one) =>
    one ? [one, encodeURIComponent(one)] : [],
  );
  const isRevealedBy = (value: string): boolean =>
    [given.trim(), text].includes(value.trim()) ||
    // Only an address with a password is secret as a part of other text.
    (passwords.length > 0 && value.includes(text)) ||
    passwords.some((one) => value === one || value.includes(`:${one}@`));
  return { ...address, isRevealedBy };
}

type Parsed = Omit<Address, 'isRevealedBy'>;

function socketIn(text: string): Parsed {
  const [path = '', query] = text.split(/\?(.*)/s);
  return {
    kind: 'server',
    path,
    nodes: [],
    access: accessIn(new URLSearchParams(query)),
    shown: path,
  };
}

function urlIn(text: string): Parsed {
  const [, scheme = '', variant = 'server', userInfo, hosts = '', rest = ''] =
    SCHEME.exec(text) ?? [];
  const kind = variant.toLowerCase() as Address['kind'];
  try {
    const urls = hosts
      .split(',')
      .map(
        (host) =>
          new URL(`${scheme}://${userInfo === undefined ? '' : `${userInfo}@`}${host}${rest}`),
      );
    const [url] = urls as [URL];
    const steps = url.pathname.split('/').filter(Boolean);
    const primary = kind === 'sentinel' ? decodeURIComponent(steps.shift() ?? '') : undefined;
    // A raw / ? or # in a password makes its first half the port and its second half the path.
    const sound =
      /^\d*$/.test(steps.join('/')) &&
      !rest.includes('@') &&
      urls.every(({ hostname }) => hostname);
    if (!sound || primary === '' || (kind === 'server' && urls.length > 1)) throw new TypeError();

    const nodes = urls.map(({ hostname, port }) => ({
      host: hostname.replace(/[[\]]/g, ''),
      port: Number(port || PORTS[kind]),
    }));
    const access = accessIn(url.searchParams);
    access.username = decodeURIComponent(url.username) || access.username;
    access.password = decodeURIComponent(url.password) || access.password;
    if (steps[0]) access.db = Number(steps[0]);
    if (url.protocol === 'rediss:') access.tls = tlsOf(nodes[0]?.host ?? '', url.searchParams);
    return {
      kind,
      nodes,
      primary,
      access,
      shown: urls.map(({ hostname, port }) => `${hostname}:${port || PORTS[kind]}`).join(','),
    };
  } catch (error) {
    if (!(error instanceof TypeError || error instanceof URIError)) throw error;
    throw invalid(
      'the Redis URL is not valid; expected redis://[user:password@]host[:port][/database], rediss://…, ' +
        'redis+sentinel://host,host/primary, redis+cluster://host,host or the path of a socket, ' +
        'with any symbols in the password percent-encoded',
    );
  }
}

function accessIn(query: URLSearchParams): Address['access'] {
  const [username, password, sentinelPassword, db, family] = [
    'username',
    'password',
    'sentinelPassword',
    'db',
    'family',
  ].map((name) => query.get(name) ?? undefined);
  return { username, password, sentinelPassword, db: Number(db ?? 0), family: Number(family ?? 0) };
}

/** `?ca=`, `?cert=` and `?key=` name PEM files. */
function tlsOf(host: string, query: URLSearchParams): ConnectionOptions {
  // Node sends no server name unless told to, and hosted servers route by it.
  const tls: ConnectionOptions = isIP(host) ? {} : { servername: host };
  for (const name of ['ca', 'cert', 'key'] as const) {
    const path = query.get(name);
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
