import {
  type ArgumentsHost,
  BadRequestException,
  Catch,
  type ExceptionFilter,
  HttpException,
  Inject,
  NotFoundException,
} from '@nestjs/common';
import type { Request, Response } from 'express';
import { CronledgerError, type ErrorCode, InputError, type Logger, messageOf } from '#core';
import { Access, LOGGER, type Problem, sendProblem } from '#runtime/application';
import { ProblemException } from './problem.exception.js';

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

const INTERNAL = { status: 500, code: 'Internal', detail: "the server's log says what went wrong" };

/** Answers every error as an RFC 9457 problem. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(
    private readonly access: Access,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const request = host.switchToHttp().getRequest<Request>();
    const response = host.switchToHttp().getResponse<Response>();
    // The router throws these before any guard has run, and a stranger must not learn what is here.
    const isUnrouted = error instanceof NotFoundException || error instanceof BadRequestException;
    const refusal = isUnrouted ? this.access.refusal(request) : undefined;
    const problem = refusal ?? problemOf(error, request);
    if (!problem)
      this.logger.error(
        {
          method: request.method,
          path: request.originalUrl.split('?')[0],
          error: messageOf(error),
        },
        'a request failed',
      );
    if (response.headersSent) response.destroy();
    else sendProblem(response, problem ?? INTERNAL);
  }
}

/** Nothing if the fault is the server's own. */
function problemOf(error: unknown, { method }: Request): Problem | undefined {
  if (error instanceof ProblemException) return error.problem;
  if (error instanceof NotFoundException)
    return {
      status: 404,
      code: 'NotFound',
      detail: `there is no ${method} here; see /openapi.json`,
    };
  if (!(error instanceof CronledgerError)) return unreadable(error);
  const problems =
    error instanceof InputError ? error.problems.slice(0, PROBLEMS_LISTED) : undefined;
  return { status: STATUSES[error.code], code: error.code, detail: error.message, problems };
}

/** What Express itself refuses: a body or a path that cannot be read. */
function unreadable(error: unknown): Problem | undefined {
  const { status = 500 } = Object(error) as { status?: number };
  if (status >= 500) return undefined;
  if (status === 413) return { status, code: 'TooLarge', detail: 'a body is at most 1 MiB' };
  // Parsing overflows the stack on a body that is far too deep. Nest 12 wraps that error.
  const isTooDeep = (error instanceof HttpException ? error.cause : error) instanceof RangeError;
  const detail = isTooDeep
    ? 'this body is too deep; a payload nests at most 100 deep'
    : `the request cannot be read: ${messageOf(error)}`;
  return { status, code: 'InvalidInput', detail };
}
