import { destination, pino, stdTimeFunctions } from 'pino';
import type { Logger } from '#core';
import { formatLogLine } from './log-line.js';

/** Logs to standard error: readable lines on a terminal, and JSON otherwise or on request. */
export function createLogger(level: string, json = false): Logger {
  const options = { level, timestamp: stdTimeFunctions.isoTime };
  if (json || !process.stderr.isTTY) return pino(options, destination({ fd: 2, sync: true }));
  const write = (line: string): void => {
    process.stderr.write(formatLogLine(line, process.stderr));
  };
  return pino({ ...options, base: null }, { write });
}
