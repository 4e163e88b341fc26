import { toIso } from '#core';
import type { Grant } from '#redis';

/**
 * The upstreams' runs for a command or an HTTP call, as JSON in ASCII. It has no results, which would
 * not fit in a header or an environment variable. Nothing if the run has no upstreams.
 */
export function upstreamJson({ upstreams }: Grant): string | undefined {
  const runs = upstreams?.map(
    ({ name, id, at }) => [name, { id, scheduledAt: toIso(at) }] as const,
  );
  return (
    runs &&
    JSON.stringify(Object.fromEntries(runs)).replace(
      /[^ -~]/g,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    )
  );
}
