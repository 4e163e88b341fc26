import {
  Composer,
  type CST,
  type Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  type Scalar,
  visit,
  type YAMLMap,
} from 'yaml';
import { type FieldPath, InputError, messageOf, type Problem } from '#core';
import type { Spend } from './budget.js';
import { Aliases, tokensOf } from './yaml-limits.js';
import { explainSyntax, isCommentAndKey, JSON_COMMENT, refuseJsonComment } from './yaml-syntax.js';

/** One document of a YAML or JSON file, and a way back from its values to their lines. */
export interface YamlDocument {
  /** Those at the top, or at the top of a list's items. They tell the format. */
  keys: string[];
  read: (dialect: Dialect) => unknown;
  /** The line of the deepest part of `path` that exists. */
  lineOf: (path: FieldPath) => number;
}

export interface Dialect {
  /** Picks the places where `8080`, `1.10` or `true` mean the text as typed. */
  isText: (path: FieldPath) => boolean;
  /** Whether `yes`, `no`, `on` and `off` are booleans, as in YAML 1.1. */
  yesAndNo?: boolean;
  /** As Kubernetes reads: `010` is octal, and much is left unread, so only a payload's long numbers matter. */
  manifest?: boolean;
}

const YES_OR_NO = /^(?:([Yy]es|YES|[Oo]n|ON)|[Nn]o|NO|[Oo]ff|OFF)$/;

const MAX_FAULTS = 100;

/** Parses every document in `text` that is not empty. JSON is YAML, so this reads both. */
export function parseYaml(text: string, spend: Spend): YamlDocument[] {
  const lines = new LineCounter();
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  const documents = compose(tokensOf(text, lines, spend));
  refuseJsonComment(text, lineAt);

  const lineText = (number: number): string =>
    text
      .slice(lines.lineStarts[number - 1] ?? text.length, lines.lineStarts[number])
      .slice(0, 2000);
  const explain = (offset: number, message: string): Problem =>
    explainSyntax(lineAt(offset), lineText, message);
  const faults = documents.flatMap(({ errors, warnings }) => [...errors, ...warnings]);
  if (faults.length > 0)
    throw refusal(
      faults
        .slice(0, MAX_FAULTS)
        .map(({ pos, message }) => explain(pos[0], `not valid YAML or JSON: ${message}`)),
    );

  const aliases = new Aliases((node, message) => refusal([explain(startOf(node), message)]));
  for (const { contents } of documents) aliases.resolveIn(contents);
  spend(aliases.cost);

  return documents
    .filter(({ contents }) => contents !== null && !(isScalar(contents) && contents.value === null))
    .map((document) => ({
      keys: (isSeq(document.contents) ? document.contents.items : [document.contents]).flatMap(
        (node) => (isMap(node) ? node.items.map(keyOf) : []),
      ),
      read(dialect): unknown {
        const problems = inspect(document, dialect, lineAt);
        if (problems.length > 0) throw refusal(problems);
        return toValue(document);
      },
      lineOf: locator(document, lineAt),
    }));
}

function compose(tokens: Iterable<CST.Token>): Document[] {
  // The library's own check of keys is quadratic, and does not say where the first one was.
  const composer = new Composer({ merge: true, uniqueKeys: false });
  // Each token may be a fault, and an Error's stack takes several times what is budgeted for one.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return [...composer.compose(tokens)];
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** The first problem of each line. */
function refusal(problems: Problem[]): InputError {
  return new InputError(
    [...new Map(problems.toReversed().map((one) => [one.line, one])).values()].reverse(),
  );
}

/** Finds what YAML would read without complaint but not as it was meant. */
function inspect(
  document: Document,
  { isText, yesAndNo, manifest }: Dialect,
  lineAt: (offset: number) => number,
): Problem[] {
  const problems: Problem[] = [];
  visit(document, (key, node, ancestors) => {
    const path = (): FieldPath => ancestors.filter(isPair).map(keyOf);
    if (isMap(node)) {
      const firsts = new Map<string, Pair>();
      for (const pair of node.items) {
        const name = keyOf(pair);
        if (node.flow && isScalar(pair.key) && pair.key.type === 'PLAIN' && isCommentAndKey(name))
          problems.push({ line: lineAt(startOf(pair.key)), path: [], message: JSON_COMMENT });
        const first = firsts.get(name);
        if (!first) firsts.set(name, pair);
        else if (!manifest || !path().includes('metadata')) {
          const message = `duplicate name, first used on line ${lineAt(startOf(first.key))}; rename or remove one`;
          problems.push({ line: lineAt(startOf(pair.key)), path: [...path(), name], message });
        }
      }
    } else if (isScalar(node) && isTyped(node)) {
      // Only an argument in a list can mean the word "null".
      const typedAsText = isText(path()) && (node.value !== null || typeof key === 'number');
      if (key === 'key' || typedAsText) node.value = node.source;
      else if (manifest && /^0[0-7]+$/.test(node.source ?? ''))
        node.value = Number.parseInt(node.source ?? '', 8);
      else if (isTooLong(node) && (!manifest || path().includes('payload'))) {
        const message = 'this number is too long to keep all its digits; put it in quotes';
        problems.push({ line: lineAt(startOf(node)), path: path(), message });
      }
    } else if (yesAndNo && key !== 'key' && isScalar(node) && node.type === 'PLAIN') {
      const word = YES_OR_NO.exec(node.source ?? '');
      if (word && !isText(path())) node.value = word[1] !== undefined;
    }
  });
  return problems;
}

function isTooLong({ value, source = '' }: Scalar): boolean {
  return /^-?\d+$/.test(source) && !Number.isSafeInteger(value);
}

function isTyped({ value, source }: Scalar): boolean {
  return typeof value === 'number' || typeof value === 'boolean' || (value === null && !!source);
}

function toValue(document: Document): unknown {
  try {
    // What aliases expand to has been measured.
    return document.toJS({ maxAliasCount: -1 });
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
