import { styleText } from 'node:util';
import { hidePasswords } from './masking.js';

export type Colour = 'red' | 'green' | 'yellow' | 'cyan' | 'dim' | 'bold';

// Control characters, line separators, and the marks that reorder text.
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\u202A-\u202E\u2066-\u2069]/gu;

/** Users' text on one line, with anything that would steer a terminal spelled out. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (character) => {
    if (character === '\n') return '\\n';
    if (character === '\t') return ' ';
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}

export function paint(
  stream: NodeJS.WriteStream,
  colour: Colour | undefined,
  text: string,
): string {
  return colour && stream.isTTY && stream.hasColors() ? styleText(colour, text) : text;
}

/** Writes a message to standard error, each of its lines under the label. */
export function tell(label: 'error' | 'warning' | 'notice', message: string): void {
  const heading = paint(process.stderr, label === 'error' ? 'red' : 'yellow', `${label}:`);
  for (const line of hidePasswords(message).split('\n'))
    process.stderr.write(`${heading} ${printable(line)}\n`);
}
