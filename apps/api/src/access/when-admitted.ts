import type { RequestHandler } from 'express';
import type { Access } from '#runtime/application';

/** Guards do not cover middleware. A request that they would refuse skips it, and is refused further on. */
export function whenAdmitted(access: Access, middleware: RequestHandler): RequestHandler {
  return (request, response, next) =>
    access.refusal(request) ? next() : middleware(request, response, next);
}
