import type { FieldPath, Problem } from '#core';
import type { Reading } from './reading.js';
import { DAMAGED, isDamaged } from './text.js';

const DAMAGED_WORD = /\w{0,40}\uFFFD[\w\uFFFD]{0,40}/;

const MAX_REPORTED = 50;

/** The lines on which a byte that could not be decoded is part of a definition. */
export function damageIn(readings: Reading[]): Problem[] {
  const problems = new Map<string, Problem>();
  let looked = 0;
  for (const { source, document, placeOf } of readings) {
    if (!source.isDamaged) continue;
    for (const [path, word] of damagedWords(document, [])) {
      if (++looked > MAX_REPORTED) return [...problems.values()];
      const place = placeOf(path);
      const line = lineOf(word, source.text, place.line ?? 1);
      // The value is not shown, as it may be a secret.
      problems.set(`${source.file}:${line}`, {
        ...place,
        line,
        file: source.file,
        message: DAMAGED,
      });
    }
  }
  return [...problems.values()];
}

function* damagedWords(value: unknown, path: FieldPath): Generator<[FieldPath, string]> {
  if (typeof value === 'string' && isDamaged(value))
    yield [path, DAMAGED_WORD.exec(value)?.[0] ?? ''];
  if (typeof value !== 'object' || value === null) return;
  for (const [key, inner] of Object.entries(value)) {
    const step = Array.isArray(value) ? Number(key) : key;
    yield* damagedWords(key, [...path, step]);
    yield* damagedWords(inner, [...path, step]);
  }
}

/** A value may span lines, or come from a variable or an anchor further up. */
function lineOf(word: string, text: string, from: number): number {
  const holding = text
    .split('\n')
    .flatMap((line, index) => (line.includes(word) && !/^\s*#/.test(line) ? index + 1 : []));
  return holding.find((line) => line >= from) ?? holding.at(-1) ?? from;
}
