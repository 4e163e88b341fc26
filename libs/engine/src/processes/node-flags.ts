/** One of Node's flags as it was written, as `--name=value` or as `--name value`. */
export interface NodeFlag {
  name: string;
  value: string | undefined;
  words: string[];
}

// What follows one of these is not its value. ts-node puts its own path among the flags.
const WITHOUT_VALUE = /^--(inspect(-brk|-wait)?|watch|test)$/;

export function parseFlags(words: readonly string[]): NodeFlag[] {
  const flags: NodeFlag[] = [];
  for (const word of words) {
    const last = flags.at(-1);
    if (
      last &&
      last.value === undefined &&
      !word.startsWith('-') &&
      !WITHOUT_VALUE.test(last.name)
    ) {
      last.value = word;
      last.words.push(word);
    } else {
      const [name = '', value] = word.split(/=(.*)/s);
      flags.push({ name: name.replaceAll('_', '-'), value, words: [word] });
    }
  }
  return flags;
}

/** In NODE_OPTIONS, spaces part the words, except between double quotes. */
export function parseNodeOptions(text = process.env.NODE_OPTIONS ?? ''): NodeFlag[] {
  const words = text.match(/(?:"(?:\\.|[^"\\])*"|[^ "])+/gs) ?? [];
  const unquote = (_quoted: string, inner: string): string => inner.replace(/\\(.)/gs, '$1');
  return parseFlags(words.map((word) => word.replace(/"((?:\\.|[^"\\])*)"/gs, unquote)));
}

export function formatNodeOptions(flags: NodeFlag[]): string {
  return flags
    .flatMap(({ words }) => words)
    .map((word) => (/[ "]/.test(word) ? `"${word.replace(/["\\]/g, '\\$&')}"` : word))
    .join(' ');
}

/** The values that this process was given for some flags, in either place. */
export function valuesOf(...names: string[]): string[] {
  return [...parseNodeOptions(), ...parseFlags(process.execArgv)].flatMap(({ name, value }) =>
    names.includes(name) ? (value ?? []) : [],
  );
}

export function nodeConditions(): string[] {
  return valuesOf('--conditions', '-C');
}
