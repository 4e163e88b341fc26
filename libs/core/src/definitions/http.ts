import { z } from 'zod';
import { expected, mapOf, oneOf, strict, text } from './schema.js';
import { type Secret, secretOr } from './secret.js';

/** The HTTP request that a run makes. */
export interface HttpCall {
  /** Where the request goes. */
  url: string | Secret;
  /** `POST` if there is a payload, and otherwise `GET`. */
  method?: (typeof METHODS)[number];
  /** Headers to send with it. */
  headers?: Record<string, string | Secret>;
}

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'] as const;

// Neither a URL nor a header's value is echoed in an error, as it may hold a secret.
export function isHttpUrl(url: string): boolean {
  return URL.canParse(url) && /^https?:\/\//i.test(url.trim());
}

function hasCredentials(url: string): boolean {
  return URL.canParse(url) && new URL(url).username + new URL(url).password !== '';
}

const url = text
  .refine(isHttpUrl, 'expected a URL that begins with http:// or https://')
  .refine(
    (value) => !hasCredentials(value),
    'credentials in a URL would be stored; use an Authorization header with { fromEnv: NAME }',
  );

const headerName = text
  .regex(/^[\w!#$%&'*+.^`|~-]+$/, expected('a header name'))
  .refine(
    (name) => !/^(content-length|transfer-encoding|idempotency-key)$/i.test(name),
    'this header is set for you; remove it',
  );

const headerValue = text.regex(/^[\t\x20-\x7e]*$/, 'expected one line of ASCII text');

export const httpCall: z.ZodType<HttpCall> = strict({
  url: secretOr(url),
  method: z.optional(oneOf(METHODS)),
  headers: z.optional(mapOf(headerName, secretOr(headerValue))),
});
