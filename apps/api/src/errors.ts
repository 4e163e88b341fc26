import type { ErrorRequestHandler } from 'express';
import { CronledgerError, type ErrorCode, InputError, type Logger, messageOf } from '#core';
import { sendProblem } from '#runtime/application';

const STATUSES: Record<ErrorCode, number> = {
  InvalidInput: 400,
  InvalidPayload: 400,
  NotAllowed: 403,
  NotFound: 404,
  OwnerConflict: 409,
  WrongState: 409,
  Contended: 409,
  JobFailed: 409,
  ResultNotKept: 410,
  Timeout: 408,
  Closed: 503,
  RedisUnavailable: 503,
  RedisRefused: 503,
  UnsupportedFormat: 503,
  DataDirInUse: 503,
};

const PROBLEMS_LISTED = 50;

export function answerErrors(logger: Logger): ErrorRequestHandler {
  return (error: unknown, request, response, next) => {
    // What Express itself refuses: a body or a path that cannot be read.
    const { status = 500 } = Object(error) as { status?: number };
    if (response.headersSent) next(error);
    else if (error instanceof CronledgerError) {
      const more =
        error instanceof InputError ? { problems: error.problems.slice(0, PROBLEMS_LISTED) } : {};
      sendProblem(response, STATUSES[error.code], error.code, error.message, more);
    } else if (status === 413) sendProblem(response, 413, 'TooLarge', 'a body is at most 1 MiB');
    // Parsing overflows the stack on a body that is far too deep.
    else if (status < 500 && error instanceof RangeError)
      sendProblem(
        response,
        400,
        'InvalidInput',
        'this body is too deep; a payload nests at most 100 deep',
      );
    else if (status < 500)
      sendProblem(
        response,
        status,
        'InvalidInput',
        `the request cannot be read: ${messageOf(error)}`,
      );
    else {
      logger.error(
        { method: request.method, path: request.path, error: messageOf(error) },
        'a request failed',
      );
      sendProblem(response, 500, 'Internal', "the server's log says what went wrong");
    }
  };
}
