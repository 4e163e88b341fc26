import type { ConnectionOptions } from 'node:tls';
import { invalid } from '#core';
import { Tls } from './tls.js';
import { type Access, readUrlOptions } from './url-options.js';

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
  access: Access;
  tls?: Tls;
  /** What the user should hear about the URL and its options. */
  warnings: string[];
  /** The hosts and ports, or the socket's path. */
  shown: string;
  /** Whether a variable's value would give this server, or its password, to a command. */
  isRevealedBy: (value: string) => boolean;
}

const SCHEME = /^(rediss?)(?:\+(sentinel|cluster))?:\/\/(?:([^/?#]*)@)?([^/?#]*)(.*)$/is;

const HOST_AND_PORT = /^[\w.-]+:\d{2,5}$/;

const UNVERIFIED =
  "Redis's certificate is not checked (rejectUnauthorized is false), so anyone on the network " +
  'could pose as it; to trust a self-signed one, give it as "ca"';

const PORTS = { server: 6379, cluster: 6379, sentinel: 26_379 };

/**
 * Reads a URL in any of the forms in docs/guides/redis.md, or the absolute path of a socket.
 * `givenTls` turns TLS on, and its options win over the URL's.
 */
export function parseAddress(given: string, givenTls?: ConnectionOptions): Address {
  const text = given.trim().replace(/^unix:\/\/(?=\/)/i, '');
  const { query, secure, ...place } = /^\/(?!\/)/.test(text) ? socketIn(text) : urlIn(text);
  const usesTls = secure || givenTls !== undefined;
  const { warnings, ...options } = readUrlOptions(query, usesTls);
  const access = { db: 0, ...options.access, ...withoutBlanks(place.access) };
  const tlsOptions = { ...options.tls, ...withoutBlanks(givenTls ?? {}) };
  if (tlsOptions.rejectUnauthorized === false) warnings.push(UNVERIFIED);
  const hosts = place.nodes.map(({ host }) => host);
  const tls = usesTls ? new Tls(tlsOptions, hosts) : undefined;

  const passwords = [access.password, access.sentinelPassword, tlsOptions.passphrase].flatMap(
    (one) => (one ? [one, encodeURIComponent(one)] : []),
  );
  const isRevealedBy = (value: string): boolean =>
    [given.trim(), text].includes(value.trim()) ||
    // Only an address with a password is secret as a part of other text.
    (passwords.length > 0 && value.includes(text)) ||
    passwords.some((one) => value === one || value.includes(`:${one}@`));
  return { ...place, access, tls, warnings, isRevealedBy };
}

function withoutBlanks<Fields extends object>(fields: Fields): Partial<Fields> {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== '');
  return Object.fromEntries(given) as Partial<Fields>;
}

interface Parsed extends Omit<Address, 'tls' | 'warnings' | 'isRevealedBy'> {
  query: URLSearchParams;
  secure: boolean;
}

function socketIn(text: string): Parsed {
  const [path = '', query] = text.split(/\?(.*)/s);
  return {
    kind: 'server',
    path,
    nodes: [],
    access: {},
    query: new URLSearchParams(query),
    secure: false,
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
    return {
      kind,
      nodes,
      primary,
      access: {
        username: decodeURIComponent(url.username),
        password: decodeURIComponent(url.password),
        db: steps[0] ? Number(steps[0]) : undefined,
      },
      query: url.searchParams,
      secure: url.protocol === 'rediss:',
      shown: urls.map(({ hostname, port }) => `${hostname}:${port || PORTS[kind]}`).join(','),
    };
  } catch (error) {
    // By name, as under Jest `URL` throws the TypeError of another realm.
    if (!['TypeError', 'URIError'].includes((error as Error).name)) throw error;
    const guess = HOST_AND_PORT.test(text) ? ` (did you mean redis://${text}?)` : '';
    throw invalid(
      `the Redis URL is not valid${guess}; ` +
        'expected redis://[user:password@]host[:port][/database], rediss://…, ' +
        'redis+sentinel://host,host/primary, redis+cluster://host,host or the path of a socket, ' +
        'with any symbols in the password percent-encoded',
    );
  }
}
