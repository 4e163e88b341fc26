import { styleText } from 'node:util';
import { printable } from '#core';
import { hidePasswords } from './masking.js';

export type Colour = 'red' | 'green' | 'yellow' | 'cyan' | 'dim' | 'bold';

export { printable };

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
