import { z } from 'zod';
import { expected, strict, text } from './schema.js';

/** A reference to the worker's environment, which keeps the value out of Redis. */
export interface Secret {
  /** The name of the environment variable. */
  fromEnv: string;
}

export const variableName = text.regex(/^[^=\0]+$/, expected('a variable name'));

export function secretOr(plain: z.ZodType<string>): z.ZodType<string | Secret> {
  // What came is not echoed, as it may be the secret itself.
  return z.union([plain, strict({ fromEnv: variableName })], 'expected text or { fromEnv: NAME }');
}
