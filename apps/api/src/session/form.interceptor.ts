import { promisify } from 'node:util';
import {
  type CallHandler,
  type ExecutionContext,
  Injectable,
  type NestInterceptor,
} from '@nestjs/common';
import express from 'express';
import type { Observable } from 'rxjs';

const readForm = promisify(express.urlencoded({ limit: '4kb' }));

/** Reads a small form into the request's body, once the guards have let it in. */
@Injectable()
export class FormInterceptor implements NestInterceptor {
  async intercept(context: ExecutionContext, next: CallHandler): Promise<Observable<unknown>> {
    const http = context.switchToHttp();
    await readForm(http.getRequest(), http.getResponse());
    return next.handle();
  }
}
