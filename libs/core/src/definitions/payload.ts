import type { StandardSchemaV1 } from '@standard-schema/spec';
import { InputError, invalid, messageOf } from '../errors.js';

export const MAX_PAYLOAD_BYTES = 1024 * 1024;
const MAX_DEPTH = 100;

/** The payload as a worker will see it, after a trip through JSON. Refuses what would not survive. */
export function toStoredPayload(payload: unknown): unknown {
  return storePayload(payload).payload;
}

/** The same, with its size as JSON. */
export function storePayload(payload: unknown): { payload: unknown; bytes: number } {
  if (payload === undefined) return { payload, bytes: 0 };
  const depths = new Map<unknown, number>();
  let size = 0;

  // Checked while it is written, so that a small structure that expands hugely is refused at once.
  function check(this: unknown, key: string, value: unknown): unknown {
    size += key.length + (typeof value === 'string' ? value.length : 1);
    if (size > MAX_PAYLOAD_BYTES) throw tooLarge();
    if (typeof value === 'number' && !Number.isFinite(value)) throw notJson(String(value));
    if (typeof value === 'function' || typeof value === 'symbol')
      throw notJson(`a ${typeof value}`);
    if (value instanceof Map || value instanceof Set) throw notJson(`a ${value.constructor.name}`);
    if (typeof value === 'object' && value !== null) {
      const depth = (depths.get(this) ?? 0) + 1;
      if (depth > MAX_DEPTH) throw invalid(`a payload nests at most ${MAX_DEPTH} deep`);
      depths.set(value, depth);
    }
    return value;
  }

  try {
    const json = JSON.stringify(payload, check);
    const bytes = Buffer.byteLength(json);
    if (bytes > MAX_PAYLOAD_BYTES) throw tooLarge();
    return { payload: JSON.parse(json), bytes };
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw invalid(`a payload must be JSON: ${messageOf(error).split('\n')[0] ?? ''}`);
  }
}

/** A reviver for `JSON.parse`, which would round such a number without a word. */
export function refuseLongNumbers(_key: string, value: unknown): unknown {
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
  throw new Error('a number is too long to keep all its digits; put it in quotes');
}

function tooLarge(): InputError {
  return invalid('a payload is at most 1 MiB of JSON; store it elsewhere and pass a reference');
}

function notJson(what: string): InputError {
  return invalid(`a payload must be JSON, which cannot hold ${what}`);
}

/** Holds a payload against its job's schema, and returns what the schema makes of it. */
export async function validatePayload(
  schema: StandardSchemaV1 | undefined,
  payload: unknown,
): Promise<unknown> {
  if (!schema) return payload ?? null;
  const result = await schema['~standard'].validate(payload);
  if (!result.issues) return result.value;
  const problems = result.issues.map(({ message, path = [] }) => ({
    message,
    path: [
      'payload',
      ...path.map((step) => {
        const key = typeof step === 'object' ? step.key : step;
        return typeof key === 'number' ? key : String(key);
      }),
    ],
  }));
  throw new InputError(problems, 'InvalidPayload');
}
