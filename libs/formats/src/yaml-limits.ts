// Refuses YAML that is too deep or too large, before it has taken the memory or the time.
import {
  type Alias,
  CST,
  isAlias,
  isCollection,
  isNode,
  isPair,
  isScalar,
  Lexer,
  type LineCounter,
  type Node,
  Parser,
  type Scalar,
} from 'yaml';
import { InputError, quote } from '#core';
import { COSTS, holdsPayload, type Spend } from './budget.js';
import { opensTemplateTag, UNRENDERED } from './template.js';

// Well past the deepest payload, and well within the stack.
const MAX_DEPTH = 256;
const MAX_ENTRIES = 200_000;
const MAX_EXPANDED_CHARACTERS = 50_000_000;

// V8 copies text up to this length, rather than keep its joins.
const SHORT_TEXT = 13;

const TOO_DEEP = `lists and maps nest at most ${MAX_DEPTH} deep`;

// The lexer's own marks take nothing, and a line's end and indentation are paid for with the line.
const FREE = new Set([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR, '\n']);

type Collection = CST.BlockMap | CST.BlockSequence | CST.FlowCollection;

/** The parser's tokens, with the limits checked at each step. */
export function* tokensOf(text: string, lines: LineCounter, spend: Spend): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  const refusal = (offset: number, message: string): InputError =>
    new InputError([{ line: lines.linePos(offset).line, path: [], message }]);
  lines.addNewLine(0);
  const unclosed: Collection[] = [];
  let previous = '\n';
  for (const lexeme of new Lexer().lex(text)) {
    if (lexeme === '{' && opensTemplateTag(text, parser.offset))
      throw refusal(parser.offset, UNRENDERED);
    spend(costOf(lexeme, previous));
    previous = lexeme;
    const { stack } = parser;
    yield* parser.next(lexeme);

    for (let last = unclosed.at(-1); last && stack.lastIndexOf(last) < 0; last = unclosed.at(-1)) {
      unclosed.pop();
      spend(-compact(last));
    }
    // The stack also holds the document, and may hold a scalar.
    if (stack.length > MAX_DEPTH + 2) throw refusal(parser.offset, TOO_DEEP);
    const open = stack.findLast(CST.isCollection);
    if (open && open !== unclosed.at(-1)) {
      unclosed.push(open);
      spend(COSTS.collection);
    }
    if (open && open.items.length > MAX_ENTRIES)
      throw refusal(open.offset, `a list or map has at most ${MAX_ENTRIES} entries`);
  }
  yield* parser.end();
}

/**
 * The parser leaves room to grow in each entry, which can take more than the entry's tokens do.
 * Copies have none. Returns the bytes that are no longer needed.
 */
function compact(collection: Collection): number {
  const items: CST.CollectionItem[] = collection.items;
  collection.items = items.map((item) => {
    const { start, sep, value } = item;
    if (value && 'end' in value) value.end &&= value.end.slice();
    return sep
      ? { ...item, start: start.slice(), sep: sep.slice() }
      : { ...item, start: start.slice() };
  });
  // An alias and an empty value need that room later, as nodes.
  const freed = items.filter(
    ({ value }) => value && value.type !== 'alias' && !(value.type === 'scalar' && !value.source),
  );
  return freed.length * COSTS.spareRoom;
}

function costOf(lexeme: string, previous: string): number {
  if (FREE.has(lexeme)) return 0;
  if (lexeme.trim() === '') return previous === '\n' ? 0 : COSTS.blank;
  if (lexeme === '---' || lexeme === '...') return COSTS.token + COSTS.document;
  const joins = lexeme.startsWith('"') ? Math.max(0, lexeme.length - SHORT_TEXT) : 0;
  return COSTS.token + joins * COSTS.quotedCharacter;
}

interface Size {
  /** Of heap, once it is written out. */
  bytes: number;
  bytesInPayload: number;
  characters: number;
  depth: number;
}

/** Ties each alias of a file to its anchor, and adds up what the aliases stand for. */
export class Aliases {
  readonly #anchors = new Map<string, { node: Node; size?: Size }>();
  readonly #expanded = { bytes: 0, characters: 0 };

  constructor(private readonly refusal: (node: unknown, message: string) => InputError) {}

  /** What the aliases will take once they are written out. */
  get cost(): number {
    return this.#expanded.bytes + this.#expanded.characters * COSTS.character;
  }

  resolveIn(contents: unknown): void {
    this.#anchors.clear();
    this.#measure(contents, false);
  }

  #measure(node: unknown, inPayload: boolean): Size {
    if (isAlias(node)) return this.#follow(node, inPayload);
    const bytesInPayload = isCollection(node) ? COSTS.payloadCollection : COSTS.payloadValue;
    const size = { bytes: COSTS.value, bytesInPayload, characters: 1, depth: 0 };
    if (!isNode(node)) return size;
    const anchor: { node: Node; size?: Size } = { node };
    if (node.anchor) this.#anchors.set(node.anchor, anchor);
    if (isScalar(node)) size.characters += node.source?.length ?? 0;
    for (const item of isCollection(node) ? node.items : []) {
      const isPayload = isPair(item) && isScalar(item.key) && holdsPayload(item.key.value);
      if (isPair(item)) size.bytesInPayload += COSTS.payloadKey;
      for (const part of isPair(item) ? [item.key, item.value] : [item]) {
        const inner = this.#measure(part, inPayload || isPayload);
        // Turning such a key into text can double its length at each level.
        if (isPair(item) && part === item.key && inner.depth > 0)
          throw this.refusal(part, 'a key must be text, not a list or map');
        size.bytes += isPayload ? inner.bytesInPayload : inner.bytes;
        size.bytesInPayload += inner.bytesInPayload;
        size.characters += inner.characters;
        size.depth = Math.max(size.depth, inner.depth + 1);
      }
    }
    if (size.depth > MAX_DEPTH) throw this.refusal(node, TOO_DEEP);
    return (anchor.size = size);
  }

  #follow(alias: Alias, inPayload: boolean): Size {
    const { node, size } = this.#anchors.get(alias.source) ?? {};
    if (!node) throw this.refusal(alias, `no anchor is named ${quote(alias.source)}`);
    if (!size) throw this.refusal(alias, `this alias is inside its own anchor, but ${TOO_DEEP}`);
    this.#expanded.bytes += inPayload ? size.bytesInPayload : size.bytes;
    this.#expanded.characters += size.characters;
    if (this.#expanded.characters > MAX_EXPANDED_CHARACTERS)
      throw this.refusal(alias, 'the aliases of a file expand to at most 50 MB');
    pin(alias, node);
    return size;
  }
}

/** The library searches the whole document for each alias's anchor, which is quadratic. */
function pin(alias: Alias, anchor: Node): void {
  const resolve = alias.resolve.bind(alias);
  alias.resolve = (document, context): ReturnType<Alias['resolve']> =>
    context ? resolve(document, { ...context, aliasResolveCache: [anchor] }) : (anchor as Scalar);
}
