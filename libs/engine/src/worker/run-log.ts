import type { Logger } from '#core';
import type { RunLog } from '../handler.js';

export function runLog(logger: Logger, run: string, attempt: number): RunLog {
  const at =
    (level: keyof Logger) =>
    (message: string, fields?: object): void => {
      logger[level]({ ...fields, run, attempt }, message);
    };
  return Object.assign(at('info'), {
    debug: at('debug'),
    info: at('info'),
    warn: at('warn'),
    error: at('error'),
  });
}
