import {
  type CallHandler,
  type ExecutionContext,
  Injectable,
  type NestInterceptor,
} from '@nestjs/common';
import type { Request } from 'express';
import type { Observable } from 'rxjs';
import { invalid, is } from '#core';
import { descriptionOf } from './description.js';

const NO_QUERY = is.strict({});

/** Refuses a body or a query that an operation does not take, as ignoring it would mislead. */
@Injectable()
export class UndeclaredInputInterceptor implements NestInterceptor {
  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const request = context.switchToHttp().getRequest<Request>();
    const { body, query } = descriptionOf(context.getClass(), context.getHandler().name) ?? {};
    if (!body && Object.keys(Object(request.body) as object).length > 0)
      throw invalid('this operation takes no body');
    if (!query) is.parse(NO_QUERY, request.query);
    return next.handle();
  }
}
