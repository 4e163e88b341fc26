type LogMethod = (fields: object, message: string) => void;

/** The part of pino's interface that cronledger uses. */
export interface Logger {
  /** Logs a detail that helps with debugging. */
  debug: LogMethod;
  /** Logs an ordinary event. */
  info: LogMethod;
  /** Logs something that may need attention. */
  warn: LogMethod;
  /** Logs a failure. */
  error: LogMethod;
}

const ignore = (): void => undefined;

export const SILENT: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };
