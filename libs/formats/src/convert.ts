import { Document, visit } from 'yaml';
import { SECTIONS } from '#core';

const UNSAFE = /(?!\n)[\p{Cc}\p{Zl}\p{Zp}\u202A-\u202E\u2066-\u2069\uFEFF]/u;

type NativeFile = Partial<Record<(typeof SECTIONS)[number], object>>;

/** Checked native documents as one. */
export function toNativeFile(documents: unknown[]): NativeFile {
  const sections = SECTIONS.map((section) => {
    const entries = documents.flatMap((one) => Object.entries((one as NativeFile)[section] ?? {}));
    return [section, entries] as const;
  }).filter(([, entries]) => entries.length > 0);
  if (sections.length === 0) return { schedules: {} };
  return Object.fromEntries(sections.map(([name, entries]) => [name, Object.fromEntries(entries)]));
}

/** YAML in which all that could steer a terminal is an escape inside double quotes. */
export function toYaml(file: NativeFile): string {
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
