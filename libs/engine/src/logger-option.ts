import { z } from 'zod';
import { is, type Logger, printable } from '#core';

/** The part of NestJS's `Logger`, or of any `LoggerService`, that cronledger uses. */
export interface NestLogger {
  /** Logs an ordinary event. */
  log: (message: string) => unknown;
  /** Logs something that may need attention. */
  warn: (message: string) => unknown;
  /** Logs a failure. */
  error: (message: string) => unknown;
  /** Logs a detail that helps with debugging. */
  debug?: (message: string) => unknown;
}

const has = (logger: unknown, method: string): boolean =>
  typeof (Object(logger) as Record<string, unknown>)[method] === 'function';

export const loggerOption = z.custom<Logger | NestLogger>(
  (logger) => has(logger, 'warn') || has(logger, 'error'),
  is.expected("a logger such as pino's or NestJS's, with the methods warn and error"),
);

/** A logger with all of pino's methods stays as it is. */
export function toLogger(given: Logger | NestLogger): Logger {
  if (['debug', 'info', 'warn', 'error'].every((level) => has(given, level)))
    return given as Logger;
  const methods = given as unknown as Record<string, ((...line: unknown[]) => void) | undefined>;
  const isNests = has(given, 'log') && !has(given, 'info');
  const at =
    (method: string): Logger['info'] =>
    (fields, message) =>
      // Nest would print a second argument as a line of its own, or take it for the context.
      isNests ? methods[method]?.(lineOf(fields, message)) : methods[method]?.(fields, message);
  return {
    debug: at('debug'),
    info: at(isNests ? 'log' : 'info'),
    warn: at('warn'),
    error: at('error'),
  };
}

function lineOf(fields: object, message: string): string {
  const json = JSON.stringify(fields);
  return printable(json === '{}' ? message : `${message} ${json}`);
}
