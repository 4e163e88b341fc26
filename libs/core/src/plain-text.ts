// Output that was written for a terminal, as text.
import { printable } from './words.js';

/* eslint-disable no-control-regex -- these are what it is about */

// Colours, character sets, modes, titles, links, and moves of the cursor other than to the line's start.
const DECORATION = /\x1b(?:\[[\d;:?]*[A-Hhlm]|\([\dAB]|\][^\x07\x1b]*(?:\x07|\x1b\\))/g;
const TO_START = /\x1b\[[01]?G/g;
const ACTION = /(\r|\x08|\x1b\[[012]?K)/;

/** What a terminal would leave of one line: no colours, and nothing that was overwritten or erased. */
export function asShown(line: string): string {
  const parts = line.replace(TO_START, '\r').replace(DECORATION, '').split(ACTION);
  if (parts.length === 1) return parts.join('');
  const cells: string[] = [];
  let column = 0;
  for (const [index, part] of parts.entries()) {
    if (index % 2 === 0) for (const character of part) cells[column++] = character;
    else if (part === '\r') column = 0;
    else if (part === '\b') column = Math.max(column - 1, 0);
    else {
      if (/[12]/.test(part)) cells.fill(' ', 0, column);
      if (!part.includes('1')) cells.length = Math.min(column, cells.length);
    }
  }
  return cells.join('').trimEnd();
}

/** The same for any text, with whatever else would steer a terminal spelled out. */
export function plainText(text: string): string {
  return text
    .split('\n')
    .map((line) => asShown(line).split('\t').map(printable).join('\t'))
    .join('\n');
}
