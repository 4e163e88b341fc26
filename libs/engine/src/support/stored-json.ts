import { messageOf } from '#core';
import type { RunLog } from '../handler.js';

/** A value from a handler as JSON. One that cannot be kept is dropped; the work itself was done. */
export function toStoredJson(
  what: string,
  value: unknown,
  maxBytes: number,
  log: RunLog,
): string | undefined {
  try {
    const json = JSON.stringify(value) as string | undefined;
    if (json === undefined || Buffer.byteLength(json) <= maxBytes) return json;
    log.warn(`the ${what} is not kept, as it is over ${maxBytes / 1024} KiB of JSON`);
  } catch (error) {
    log.warn(`the ${what} is not kept, as it is not JSON`, { error: messageOf(error) });
  }
  return undefined;
}
