import { Document, visit } from 'yaml';
import { invalid, SECTIONS } from '#core';
import { Budget, COSTS } from './budget.js';

const UNSAFE = /(?!\n)[\p{Cc}\p{Zl}\p{Zp}\u202A-\u202E\u2066-\u2069\uFEFF]/u;

type NativeFile = Partial<Record<(typeof SECTIONS)[number], object>>;

/** Checked native documents as one. */
export function toNativeFile(documents: unknown[]): NativeFile {
  const sections = SECTIONS.map((section) => {
    const entries = documents.flatMap((one) => Object.entries((one as NativeFile)[section] ?? {}));
    return [section, entries] as const;
  }).filter(([, entries]) => entries.length > 0);
  if (sections.length === 0) return { schedules: {} };
  refuseUnprintable(sections.flatMap(([, entries]) => entries.map(([, one]): unknown => one)));
  return Object.fromEntries(sections.map(([name, entries]) => [name, Object.fromEntries(entries)]));
}

/** Aliases are written out and indented, which can take far more than reading them did. */
function refuseUnprintable(definitions: unknown[]): void {
  let [characters, mostValues] = [0, 0];
  const measure = (value: unknown, depth: number): number => {
    characters += 2 * depth + (typeof value === 'string' ? value.length : 8);
    if (typeof value !== 'object' || value === null) return 1;
    const parts = Array.isArray(value) ? (value as unknown[]) : Object.entries(value).flat();
    return parts.reduce((values: number, part) => values + measure(part, depth + 1), 1);
  };
  for (const definition of definitions) mostValues = Math.max(mostValues, measure(definition, 2));
  if (!new Budget().holds(characters * COSTS.character + mostValues * COSTS.value))
    throw invalid(
      "this is too large to print as one file; convert fewer files at once, or raise Node's --max-old-space-size",
    );
}

/** YAML in which all that could steer a terminal is an escape inside double quotes. */
export function toYaml(file: NativeFile): string {
  // One definition at a time, as the library's nodes take many times what the text does.
  const sections = Object.entries(file).map(([section, definitions]) => {
    const heading = `${section}:\n`;
    const entries = Object.entries(definitions).map((entry) =>
      stringify({ [section]: Object.fromEntries([entry]) }).slice(heading.length),
    );
    return entries.length > 0 ? heading + entries.join('') : stringify({ [section]: {} });
  });
  return sections.join('');
}

function stringify(file: object): string {
  const document = new Document(file, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === 'string' && UNSAFE.test(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document
    .toString({ lineWidth: 0 })
    .replace(
      new RegExp(UNSAFE, 'gu'),
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}
