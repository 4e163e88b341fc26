export interface Assignment {
  name: string;
  value: string;
}

export interface Entry {
  /** A macro, or the five fields. */
  when: string[];
  /** All that follows, with the user column if there is one. */
  rest: string;
}

const ASSIGNMENT = /^(?:([A-Za-z_][^\s=:'"]*)|"([^"=]+)"|'([^'=]+)')\s*=(.*)$/s;

// cronie takes a leading "-" to mean that the run is not logged.
const ENTRY = /^-?(@[a-z]+|[\d*~][\d*,/~-]*(?:\s+[\w*?,/~#$-]+){4})(?:\s+(.*))?$/is;

export function isComment(line: string): boolean {
  return /^\s*(#|$)/.test(line);
}

export function parseLine(line: string): Assignment | Entry | undefined {
  const text = line.trim();
  const [, when, rest = ''] = ENTRY.exec(text) ?? [];
  if (when !== undefined) return { when: when.split(/\s+/), rest };
  const [, plain, double, single, value = ''] = ASSIGNMENT.exec(text) ?? [];
  const name = plain ?? double ?? single;
  return name === undefined
    ? undefined
    : { name, value: value.trim().replace(/^(["'])(.*)\1$/s, '$2') };
}

/** The first `%` ends the command. The rest is its input, in which each `%` is a line end. */
export function splitInput(text: string): { command: string; stdin: string | undefined } {
  const [command = '', ...lines] = text
    .replace(/\\.|%/gs, (mark) => (mark === '%' ? '\n' : mark.replace('\\%', '%')))
    .split('\n');
  const input = lines.join('\n');
  return {
    command: command.trim(),
    stdin: input === '' ? undefined : input.replace(/(?<!\n)$/, '\n'),
  };
}
