import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import { invalid, quote, suggest } from '#core';

/** These hold passwords, so they are never shown. */
export interface Access {
  username?: string;
  password?: string;
  sentinelUsername?: string;
  sentinelPassword?: string;
  db?: number;
  family?: number;
}

/** Turns an option's text into its value. An error never has the text, which may be part of a password. */
type Reader = (text: string, name: string) => unknown;

const asText: Reader = (text) => text;

const matching =
  (pattern: RegExp, expected: string, read: (text: string) => unknown): Reader =>
  (text, name) => {
    if (pattern.test(text)) return read(text);
    throw invalid(`the Redis URL's "${name}" must be ${expected}`);
  };

const asFile: Reader = (path, name) => {
  try {
    return readFileSync(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw invalid(`the file in the Redis URL's "${name}" cannot be read (${String(code)})`);
  }
};

const ACCESS_OPTIONS: Record<keyof Access, Reader> = {
  username: asText,
  password: asText,
  sentinelUsername: asText,
  sentinelPassword: asText,
  db: matching(/^\d*$/, 'a database number', Number),
  family: matching(/^[046]?$/, '4, 6, or 0 for either', Number),
};

const TLS_OPTIONS: Partial<Record<keyof ConnectionOptions, Reader>> = {
  ca: asFile,
  cert: asFile,
  key: asFile,
  passphrase: asText,
  servername: asText,
  rejectUnauthorized: matching(/^(true|false|1|0)$/i, 'true or false', (text) =>
    /true|1/i.test(text),
  ),
};

const NAMES = Object.keys({ ...ACCESS_OPTIONS, ...TLS_OPTIONS });

/** Reads what follows a URL's "?". Each option that has no effect gets a warning. */
export function readUrlOptions(
  query: URLSearchParams,
  secure: boolean,
): { access: Access; tls: ConnectionOptions; warnings: string[] } {
  const read = (readers: Record<string, Reader>): object =>
    Object.fromEntries(
      Object.entries(readers).flatMap(([name, reader]) => {
        const text = query.get(name);
        return text === null ? [] : [[name, reader(text, name)]];
      }),
    );
  const names = [...query.keys()];
  const warnings = names.flatMap((name, index) => {
    if (Object.hasOwn(TLS_OPTIONS, name))
      return secure ? [] : `the Redis URL's "${name}" is ignored; for TLS, begin it with rediss://`;
    if (NAMES.includes(name)) return [];
    // A raw "&" in a password makes an option of the rest.
    if (!query.get(name) && /password|passphrase/i.test(names.slice(0, index).join()))
      return `part of the Redis URL's options is ignored; write "&" in a password as %26`;
    const hint = /^(tls|ssl)$/i.test(name)
      ? 'for TLS, begin it with rediss://'
      : suggest(name, NAMES);
    return `the Redis URL's unknown option ${quote(name)} is ignored; ${hint}`;
  });
  return {
    access: read(ACCESS_OPTIONS),
    tls: secure ? read(TLS_OPTIONS) : {},
    warnings: [...new Set(warnings)],
  };
}
