import { distance } from 'fastest-levenshtein';

/** The candidate that `word` is most likely a slip for, if any is close. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const typed = word.toLowerCase();
  if (typed.length > 200) return undefined;
  let best: { candidate: string; edits: number } | undefined;
  for (const candidate of candidates) {
    const known = candidate.toLowerCase();
    const edits = distance(typed, known);
    const slip = edits <= Math.max(2, typed.length / 3) && edits < typed.length;
    const part = typed.length >= 4 && known.includes(typed);
    if ((slip || part) && (!best || edits < best.edits)) best = { candidate, edits };
  }
  return best?.candidate;
}

/** The second half of an "unknown …" message: the nearest spelling, or else `otherwise`. */
export function suggest(
  word: string,
  candidates: readonly string[],
  otherwise = `expected one of ${candidates.join(', ')}`,
): string {
  const match = nearest(word, candidates);
  return match === undefined ? otherwise : `did you mean "${match}"?`;
}
