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
  const { time, level, msg = '', run, schedule, ...fields } = JSON.parse(json) as LogRecord;
  const [label, colour] = LEVELS[level] ?? ['     ', undefined];
  const details = Object.entries(fields)
    .filter(([name, value]) => !(name === 'attempt' && value === 1) && name !== 'stream')
    .map(([name, value]) => `${name}=${shorten(value)}`);
  const parts: [Colour | undefined, string][] = [
    ['dim', time.slice(11)],
    [colour, label],
    ['bold', run ?? schedule ?? ''],
    [undefined, msg],
    ['dim', details.join(' ')],
  ];
  const shown = parts.filter(([, text]) => text !== '');
  return `${shown.map(([style, text]) => paint(stream, style, printable(text))).join(' ')}\n`;
}

function shorten(value: unknown): string {
  const [text = ''] = typeof value === 'string' ? value.split(/\n\s+at /) : [JSON.stringify(value)];
  return text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH)}…` : text;
}
