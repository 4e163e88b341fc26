import { invalid, quote } from '#core';

/** The version of what is stored. Raise it with any change that an older release would misread. */
export const FORMAT_VERSION = 2;

export const DEFAULT_PREFIX = 'cronledger';

export interface Keys {
  /** Holds the format version. */
  format: string;
  /** Never exists; see storage/call.lua. */
  absent: string;
  /** What all other keys begin with. */
  base: string;
  /** BullMQ's `prefix` option. */
  queues: string;
}

/** The keys of one of a store's partitions. They share a hash tag, so scripts can use any of them. */
export function keysOf(prefix: string, partition = 0): Keys {
  if (!/^[^\p{Cc}\p{Cs}\s{}]{1,100}$/u.test(prefix)) {
    const expected = 'expected 1 to 100 characters without spaces or braces';
    throw invalid(`${expected}, got ${quote(prefix)}`, ['prefix']);
  }
  // `v1` is for every format, as users' own BullMQ queues and dashboards have it in their prefix.
  const base = `${prefix}:v1:{${partition}}:`;
  return {
    format: `${prefix}:{${partition}}:format`,
    absent: `${base}absent`,
    base,
    queues: `${base}queue`,
  };
}
