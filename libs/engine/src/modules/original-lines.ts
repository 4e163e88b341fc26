// Node applies no source map to code that jiti runs. So that stack traces are true all the same,
// each piece of the compiler's output is put back on the line that it came from.
import { SourceMap, type SourceMapPayload } from 'node:module';

/** As in Babel: lines count from 1, and columns from 0. */
interface Position {
  line: number;
  column: number;
}

interface BabelNode {
  loc?: { start: Position; end: Position } | null;
}

interface Babel {
  types: { traverseFast(root: BabelNode, visit: (node: BabelNode) => void): void };
}

export interface OriginalLines {
  find(compiled: Position): Position | undefined;
  /** A Babel plugin. Babel prints each node on the line of its `loc`. */
  plugin: (babel: Babel) => { pre(file: { ast: BabelNode }): void };
}

export function originalLines(sourceMap: string): OriginalLines {
  const map = new SourceMap(JSON.parse(sourceMap) as SourceMapPayload);
  const find = ({ line, column }: Position): Position | undefined => {
    const entry = map.findEntry(line - 1, column);
    return 'originalLine' in entry && entry.generatedLine === line - 1
      ? { line: entry.originalLine + 1, column: entry.originalColumn }
      : undefined;
  };
  const plugin: OriginalLines['plugin'] = ({ types }) => ({
    pre({ ast }): void {
      const lines: (Position & { nodes: BabelNode[] })[] = [];
      types.traverseFast(ast, (node) => {
        const position = node.loc && find(node.loc.start);
        node.loc = null;
        if (!position) return;
        if (position.line !== lines.at(-1)?.line) lines.push({ ...position, nodes: [] });
        lines.at(-1)?.nodes.push(node);
      });
      // Code that the compiler moved, such as a field's initialiser, must not push the rest down.
      for (const { nodes, ...start } of longestInOrder(lines)) {
        for (const node of nodes) node.loc = { start, end: start };
      }
    },
  });
  return { find, plugin };
}

/** The longest subsequence whose lines increase, with the first item of each line. */
function longestInOrder<Item extends Position>(items: Item[]): Item[] {
  interface Chain {
    last: Item;
    before: Chain | undefined;
  }
  // For each length, the chain of that length that ends on the earliest line.
  const chains: Chain[] = [];
  for (const item of items) {
    const index = chains.findLastIndex(({ last }) => last.line < item.line);
    if (chains[index + 1]?.last.line === item.line) continue;
    chains[index + 1] = { last: item, before: chains[index] };
  }
  const kept: Item[] = [];
  for (let chain = chains.at(-1); chain; chain = chain.before) kept.push(chain.last);
  return kept.reverse();
}
