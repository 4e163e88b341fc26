import { invalid } from '#core';

/** A request's key, which it may give as the `Idempotency-Key` header or in its body. */
export function keyOf(header: string | undefined, inBody: string | undefined): string | undefined {
  // Node reads a header as Latin-1.
  const key = header === undefined ? inBody : Buffer.from(header, 'latin1').toString();
  if (key !== (inBody ?? key))
    throw invalid('this differs from the Idempotency-Key header; keep one', ['key']);
  return key;
}
