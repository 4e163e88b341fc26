import { emptiedInJson, invalid, JsonRefusal, toJson } from '#core';

// The scripts hold a run to the first two as well.
export const MAX_STEPS = 1000;
export const MAX_UNREAD_MESSAGES = 1000;
export const MAX_CHILDREN = 10_000;

const MAX_BYTES = 64 * 1024;

/** The JSON of a step's result or a message's data. */
export function toStoredJson(value: unknown): string | undefined {
  try {
    return toJson(value, { bytes: MAX_BYTES, refuse: emptiedInJson }).json;
  } catch (error) {
    if (!(error instanceof JsonRefusal)) throw error;
    throw invalid(
      error.reason === 'size'
        ? `it is over the limit of ${MAX_BYTES / 1024} KiB of JSON`
        : `it must be JSON: ${error.message}`,
    );
  }
}
