import { type Colour, paint, printable } from './terminal.js';

const LEVELS: Record<number, [string, Colour]> = {
  20: ['debug', 'dim'],
  30: ['info ', 'cyan'],
  40: ['warn ', 'yellow'],
  50: ['error', 'red'],
};

const MAX_VALUE_LENGTH = 300;

interface LogRecord extends Record<string, unknown> {
  time: string;
  level: number;
  msg?: string;
  run?: string;
  schedule?: string;
}

/** One of pino's JSON lines, for a person: time in UTC, level, subject, message, then the rest. */
export function formatLogLine(json: string, stream: NodeJS.WriteStream): string {
  const { time, level, msg = '', ...fields } = JSON.parse(json) as LogRecord;
  const subject = fields.run === undefined ? 'schedule' : 'run';
  const [label, colour] = LEVELS[level] ?? ['     ', undefined];
  const details = Object.entries(fields)
    .filter(([name]) => name !== subject && name !== 'stream')
    .filter(([name, value]) => !(name === 'attempt' && value === 1))
    .map(([name, value]) => `${name}=${shorten(value)}`);
  const parts: [Colour | undefined, string][] = [
    ['dim', time.slice(11)],
    [colour, label],
    ['bold', fields[subject] ?? ''],
    [undefined, msg],
    ['dim', details.join(' ')],
  ];
  const shown = parts.filter(([, text]) => text !== '');
  return `${shown.map(([style, text]) => paint(stream, style, printable(text))).join(' ')}\n`;
}

function shorten(value: unknown): string {
  if (typeof value !== 'string') return cut(JSON.stringify(value));
  // Of an error and each of its inner errors, the message without the stack.
  const messages = value.split('\nCaused by: ').map((part) => part.split(/\n\s+at /, 1)[0] ?? '');
  return messages.map(cut).join('; caused by ');
}

function cut(text: string): string {
  return text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH)}…` : text;
}
