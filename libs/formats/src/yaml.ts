import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  parseAllDocuments,
  type Scalar,
  visit,
  type YAMLMap,
} from 'yaml';
import { type FieldPath, InputError, messageOf, type Problem, quote } from '#core';
import { explainSyntax } from './yaml-syntax.js';

/** One document of a YAML or JSON file, and a way back from its values to their lines. */
export interface YamlDocument {
  value: unknown;
  /** The line of the deepest part of `path` that exists. */
  lineOf: (path: FieldPath) => number;
}

/** Picks the places where `8080`, `1.10` or `true` mean the text as typed. */
export type TextFields = (path: FieldPath) => boolean;

const MAX_ALIAS_EXPANSIONS = 10_000;

/** Parses every document in `text`. JSON is YAML, so this reads both. */
export function parseYaml(text: string, isText: TextFields): YamlDocument[] {
  const lines = new LineCounter();
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  const documents = parseAllDocuments(text, {
    lineCounter: lines,
    merge: true,
    prettyErrors: false,
    // The library's own check is quadratic, and does not say where the first key was.
    uniqueKeys: false,
  });

  const faults = new Map<number, Problem>();
  const syntaxFault = (offset: number, message: string): void => {
    const line = lineAt(offset);
    const lineText = (number: number): string =>
      text
        .slice(lines.lineStarts[number - 1] ?? text.length, lines.lineStarts[number])
        .slice(0, 2000);
    const fault = explainSyntax(line, lineText, message);
    if (!faults.has(fault.line)) faults.set(fault.line, fault);
  };
  const problems: Problem[] = [];
  for (const document of documents) {
    for (const { pos, message } of [...document.errors, ...document.warnings]) {
      syntaxFault(pos[0], message);
    }
    if (faults.size === 0) problems.push(...inspect(document, isText, lineAt, syntaxFault));
  }
  if (faults.size > 0) throw new InputError([...faults.values()]);
  if (problems.length > 0) throw new InputError(problems);

  return documents.map((document) => ({
    value: toValue(document),
    lineOf: locator(document, lineAt),
  }));
}

/** Finds what YAML would read without complaint but not as it was meant. */
function inspect(
  document: Document,
  isText: TextFields,
  lineAt: (offset: number) => number,
  syntaxFault: (offset: number, message: string) => void,
): Problem[] {
  const problems: Problem[] = [];
  const anchors = new Set<string>();
  visit(document, (key, node, ancestors) => {
    if (isAlias(node) && !anchors.has(node.source)) {
      syntaxFault(startOf(node), `no anchor is named ${quote(node.source)}`);
    }
    if (isNode(node) && node.anchor) anchors.add(node.anchor);

    const path = (): FieldPath => ancestors.filter(isPair).map(keyOf);
    if (isMap(node)) {
      const firstLines = new Map<string, number>();
      for (const pair of node.items) {
        const [name, line] = [keyOf(pair), lineAt(startOf(pair.key))];
        const first = firstLines.get(name);
        if (first === undefined) firstLines.set(name, line);
        else {
          const message = `duplicate name, first used on line ${first}; rename or remove one`;
          problems.push({ line, path: [...path(), name], message });
        }
      }
    } else if (isScalar(node) && isTyped(node)) {
      // Only an argument in a list can mean the word "null".
      const typedAsText = isText(path()) && (node.value !== null || typeof key === 'number');
      if (key === 'key' || typedAsText) node.value = node.source;
      else if (/^-?\d+$/.test(node.source ?? '') && !Number.isSafeInteger(node.value)) {
        const message = 'this number is too long to keep all its digits; put it in quotes';
        problems.push({ line: lineAt(startOf(node)), path: path(), message });
      }
    }
  });
  return problems;
}

function isTyped({ value, source }: Scalar): boolean {
  return typeof value === 'number' || typeof value === 'boolean' || (value === null && !!source);
}

function toValue(document: Document): unknown {
  try {
    return document.toJS({ maxAliasCount: MAX_ALIAS_EXPANSIONS });
  } catch (error) {
    throw new InputError([{ path: [], message: `not valid YAML: ${messageOf(error)}` }]);
  }
}

function locator(document: Document, lineAt: (offset: number) => number): YamlDocument['lineOf'] {
  const indexes = new Map<YAMLMap, Map<string, Pair>>();
  const pairIn = (map: YAMLMap, key: string): Pair | undefined => {
    if (!indexes.has(map)) indexes.set(map, new Map(map.items.map((pair) => [keyOf(pair), pair])));
    return indexes.get(map)?.get(key);
  };
  return (path) => {
    let node: unknown = document.contents;
    let offset = startOf(node);
    for (const step of path) {
      const pair = isMap(node) ? pairIn(node, String(step)) : undefined;
      const item = isSeq(node) ? node.items[Number(step)] : undefined;
      if (!pair && !item) break;
      offset = startOf(pair ? pair.key : item);
      node = pair ? pair.value : item;
    }
    return lineAt(offset);
  };
}

function keyOf({ key }: Pair): string {
  return isScalar(key) ? (key.source ?? '') : String(key);
}

function startOf(node: unknown): number {
  return isNode(node) ? (node.range?.[0] ?? 0) : 0;
}
