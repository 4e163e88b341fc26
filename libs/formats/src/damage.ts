import { type FieldPath, MAX_PAYLOAD_BYTES, type Problem } from '#core';
import type { Reading } from './reading.js';
import { DAMAGED, isDamaged } from './text.js';

const DAMAGED_WORD = /\w{0,40}\uFFFD[\w\uFFFD]{0,40}/;

// What keeps a # from beginning a comment, and last a comment. A here-document hides all the rest.
const SHELL_PART =
  /\\[^]|'[^']*'?|"(?:\\[^]|\$\([^)]*\)?|[^"\\])*"?|`[^`]*`?|\$\{[^}]*\}?|<<[^]*|((?:^|[ \t\n;&|])#.*)/g;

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
  const word = typeof value === 'string' && isDamaged(value) && DAMAGED_WORD.exec(value)?.[0];
  if (word) yield [path, word];
  if (typeof value !== 'object' || value === null) return;
  for (const [key, inner] of Object.entries(value)) {
    const step = Array.isArray(value) ? Number(key) : key;
    yield* damagedWords(key, [...path, step]);
    const isCommand = key === 'command' && path.length === (path[0] === 'windows' ? 3 : 2);
    yield* damagedWords(isCommand ? withoutComments(inner) : inner, [...path, step]);
  }
}

/** A command is a shell's script if it is text, or if it follows as in `[bash, -c, …]`. */
function withoutComments(command: unknown): unknown {
  if (Array.isArray(command)) {
    const [program, option, script] = command as unknown[];
    const isShell =
      /(^|\/)(ba|da|a|k|z)?sh$/.test(String(program)) && /^-\w*c$/.test(String(option));
    return isShell && typeof script === 'string'
      ? command.with(2, withoutComments(script))
      : command;
  }
  return typeof command === 'string' && command.length <= MAX_PAYLOAD_BYTES
    ? command.replace(SHELL_PART, (part, comment?: string) => (comment ? ' ' : part))
    : command;
}

/** A value may span lines, or come from a variable or an anchor further up. */
function lineOf(word: string, text: string, from: number): number {
  const holding = text
    .split('\n')
    .flatMap((line, index) => (line.includes(word) && !/^\s*#/.test(line) ? index + 1 : []));
  return holding.find((line) => line >= from) ?? holding.at(-1) ?? from;
}
