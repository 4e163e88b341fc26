/** What OpenTelemetry's propagators write, by header: `traceparent`, `tracestate`, `baggage` and so on. */
export type Carrier = Record<string, string>;

/** A lone `traceparent` is stored as it is, which is all that format 1 knows. More is JSON. */
export function encodeTrace(carrier: Carrier): string | undefined {
  const isPlain = Object.keys(carrier).every((name) => name === 'traceparent');
  return isPlain ? carrier.traceparent : JSON.stringify(carrier);
}

export function decodeTrace(encoded: string | undefined): Carrier {
  if (encoded === undefined) return {};
  try {
    return encoded.startsWith('{') ? (JSON.parse(encoded) as Carrier) : { traceparent: encoded };
  } catch {
    // A damaged record costs its trace, and not its attempt.
    return {};
  }
}
