import { brand } from './brand.js';

/** The `code` of a `CronledgerError`. */
export type ErrorCode =
  | 'InvalidInput'
  | 'InvalidPayload'
  | 'OwnerConflict'
  | 'NotFound'
  | 'WrongState'
  | 'NotAllowed'
  | 'JobFailed'
  | 'ResultNotKept'
  | 'Timeout'
  | 'Contended'
  | 'Closed'
  | 'RedisUnavailable'
  | 'RedisRefused'
  | 'UnsupportedFormat'
  | 'DataDirInUse';

/** Every error that cronledger raises on purpose. Match on `code`; messages may be reworded. */
export class CronledgerError extends Error {
  override readonly name: string = 'CronledgerError';
  /** Each mistake in the input, for the codes `InvalidInput`, `InvalidPayload` and `OwnerConflict`. */
  declare readonly problems?: readonly Problem[];

  constructor(
    /** What kind of error this is. */
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}
brand(CronledgerError, 'CronledgerError');

/** The keys and list indexes that lead to a field, outermost first. */
export type FieldPath = readonly (string | number)[];

/** One thing to say about one place in the input. */
export interface Problem {
  /** The field. It is empty when the problem is with the input as a whole. */
  path: FieldPath;
  /** What is wrong there. */
  message: string;
  /** The file that the input came from, if any. */
  file?: string;
  /** The line in that file, counted from 1. */
  line?: number;
}

const PROBLEMS_IN_MESSAGE = 50;

/** Input that was refused whole, with everything that is wrong with it. */
export class InputError extends CronledgerError {
  override readonly name: string = 'InputError';

  constructor(
    override readonly problems: readonly Problem[],
    code: ErrorCode = 'InvalidInput',
  ) {
    const lines = problems.slice(0, PROBLEMS_IN_MESSAGE).map(describeProblem);
    if (problems.length > lines.length) lines.push(`and ${problems.length - lines.length} more`);
    super(code, lines.join('\n'));
  }
}
brand(InputError, 'InputError');

export function invalid(message: string, path: FieldPath = []): InputError {
  return new InputError([{ path, message }]);
}

/** Moves problems found in a part of the input to that part's path. */
export function under(path: FieldPath, problems: readonly Problem[]): Problem[] {
  return problems.map((problem) => ({ ...problem, path: [...path, ...problem.path] }));
}

/** Runs `read`; if it refuses its input, notes why and returns undefined, so checking goes on. */
export function collect<T>(problems: Problem[], path: FieldPath, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    for (const problem of under(path, error.problems)) problems.push(problem);
    return undefined;
  }
}

/** Runs `read`, and reports what it refuses as being at `path`. */
export function within<T>(path: FieldPath, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof InputError
      ? new InputError(under(path, error.problems), error.code)
      : error;
  }
}

export function describeProblem({ file, line, path, message }: Problem): string {
  const place = [file, line].filter((part) => part !== undefined).join(':');
  const field = path
    .map((step) =>
      typeof step === 'string' && /^[\p{L}\p{N}_-]{1,200}$/u.test(step)
        ? `.${step}`
        : `[${quote(step)}]`,
    )
    .join('')
    .replace(/^\./, '');
  return [place, field, message].filter(Boolean).join(': ');
}

/** Shows a value from the input in a message: short, and on one line. */
export function quote(value: unknown): string {
  if (typeof value === 'string') {
    return JSON.stringify(value.length > 200 ? `${value.slice(0, 200)}…` : value);
  }
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (value === null || value === undefined) return 'nothing';
  if (Array.isArray(value)) return value.length === 0 ? 'an empty list' : 'a list';
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? 'an invalid date' : 'a date';
  return typeof value === 'object' ? 'a map' : `a ${typeof value}`;
}

/** Under Jest, an error that Node itself makes is no instance of the test's `Error`. */
function isError(value: unknown): value is Error {
  return value instanceof Error || Object.prototype.toString.call(value) === '[object Error]';
}

export function messageOf(error: unknown): string {
  if (isError(error)) return error.message;
  return typeof error === 'string' ? error : quote(error);
}

export function isUnavailable(error: unknown): boolean {
  return error instanceof CronledgerError && error.code === 'RedisUnavailable';
}
