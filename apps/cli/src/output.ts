import stringWidth from 'string-width';
import { describeProblem, type Problem } from '#core';
import { type Colour, paint, printable, tell } from '#runtime';

export type Cell = string | { text: string; colour?: Colour };

export function print(line: string): void {
  process.stdout.write(`${printable(line)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${showJson(value)}\n`);
}

export function showJson(value: unknown): string {
  // Every character that `printable` rewrites is inside a string, where \uXXXX means the same.
  return JSON.stringify(value, null, 2).split('\n').map(printable).join('\n');
}

export function printNotices(notices: Problem[]): void {
  for (const notice of notices) tell('notice', describeProblem(notice));
}

/** Prints aligned columns, leaving out any that is empty in every row. */
export function printTable(headings: string[], rows: Cell[][]): void {
  const head = headings.map((text): Cell => ({ text, colour: 'dim' }));
  const lines = [head, ...rows].map((row) =>
    row.map((cell) => {
      const { text, colour } = typeof cell === 'string' ? { text: cell, colour: undefined } : cell;
      const shown = printable(text);
      return { shown, colour, width: stringWidth(shown) };
    }),
  );
  const columns = headings.flatMap((_, index) => {
    const widths = lines.map((line) => line[index]?.width ?? 0);
    const used = widths.slice(1).some(Boolean);
    return used ? [{ index, width: widths.reduce((a, b) => Math.max(a, b)) }] : [];
  });
  for (const line of lines) {
    const cells = columns.map(({ index, width }) => {
      const { shown = '', colour, width: filled = 0 } = line[index] ?? {};
      return paint(process.stdout, shown ? colour : undefined, shown) + ' '.repeat(width - filled);
    });
    process.stdout.write(`${cells.join('  ').trimEnd()}\n`);
  }
}

/** The start of a text's first line. */
export function clip(text: string, length: number): string {
  const [line = ''] = text.split('\n');
  return line.length > length ? `${line.slice(0, length - 1).toWellFormed()}…` : line;
}
