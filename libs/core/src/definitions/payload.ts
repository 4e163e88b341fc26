import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { ZodType } from 'zod';
import { InputError, invalid, type Problem } from '../errors.js';
import { JsonRefusal, lostInJson, toJson } from './json.js';
import { ignoringOrphans, mayOrphan } from './orphans.js';

export { emptiedInJson, JsonRefusal, lostInJson, toJson } from './json.js';

export const MAX_PAYLOAD_BYTES = 1024 * 1024;
const LIMITS = { bytes: MAX_PAYLOAD_BYTES, depth: 100, refuse: lostInJson };

const TOO_MUCH: Partial<Record<JsonRefusal['reason'], string>> = {
  size: 'a payload is at most 1 MiB of JSON; store it elsewhere and pass a reference',
  depth: `a payload nests at most ${LIMITS.depth} deep`,
};

/** The payload as a worker will see it, after a trip through JSON. Refuses what would not survive. */
export function toStoredPayload(payload: unknown): unknown {
  return storePayload(payload).payload;
}

/** The same, with its size as JSON. */
export function storePayload(payload: unknown): { payload: unknown; bytes: number } {
  if (payload === undefined) return { payload, bytes: 0 };
  try {
    const { json = 'null', bytes } = toJson(payload, LIMITS);
    return { payload: JSON.parse(json), bytes };
  } catch (error) {
    if (!(error instanceof JsonRefusal)) throw error;
    throw invalid(TOO_MUCH[error.reason] ?? `a payload must be JSON: ${error.message}`);
  }
}

/** A reviver for `JSON.parse`, which would round such a number without a word. */
export function refuseLongNumbers(_key: string, value: unknown): unknown {
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
  throw new Error('a number is too long to keep all its digits; put it in quotes');
}

/** Holds a payload against its job's schema, and returns what the schema makes of it. */
export async function validatePayload(
  schema: StandardSchemaV1 | undefined,
  payload: unknown,
): Promise<unknown> {
  if (!schema) return payload ?? null;
  const result = await checkPayload(schema, payload);
  if (result.issues) throw payloadError(result.issues);
  return result.value;
}

/** The same for a result. */
export async function validateResult(
  schema: StandardSchemaV1 | undefined,
  result: unknown,
): Promise<unknown> {
  if (!schema) return result;
  const checked = await checkPayload(schema, result);
  if (checked.issues) throw new InputError(problemsOf('result', checked.issues));
  return checked.value;
}

/** Rejects if the schema itself throws, which says nothing about the payload. */
export function checkPayload(
  schema: StandardSchemaV1,
  payload: unknown,
): Promise<StandardSchemaV1.Result<unknown>> {
  const check = (): ReturnType<typeof validate> => validate(schema, payload);
  return mayOrphan(schema) ? ignoringOrphans(check) : check();
}

async function validate(
  schema: StandardSchemaV1,
  payload: unknown,
): Promise<StandardSchemaV1.Result<unknown>> {
  if (!isZod(schema)) return schema['~standard'].validate(payload);
  // zod's `validate` first tries without waiting, which starts an asynchronous check twice.
  const result = await schema.safeParseAsync(payload);
  return result.success ? { value: result.data } : { issues: result.error.issues };
}

function isZod(schema: StandardSchemaV1): schema is ZodType {
  return schema['~standard'].vendor === 'zod' && 'safeParseAsync' in schema;
}

export function payloadError(issues: readonly StandardSchemaV1.Issue[]): InputError {
  return new InputError(problemsOf('payload', issues), 'InvalidPayload');
}

function problemsOf(field: string, issues: readonly StandardSchemaV1.Issue[]): Problem[] {
  return issues.map(({ message, path = [] }) => ({
    message,
    path: [
      field,
      ...path.map((step) => {
        const key = typeof step === 'object' ? step.key : step;
        return typeof key === 'number' ? key : String(key);
      }),
    ],
  }));
}
