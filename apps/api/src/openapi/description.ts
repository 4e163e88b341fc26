import type { Type } from '@nestjs/common';
import { ROUTE_ARGS_METADATA } from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import type { z } from 'zod';
import { ZodPipe } from '../common/zod.pipe.js';

export const OPERATION = Symbol('Operation');

/** What a method's other decorators do not say. */
export interface OperationOptions<Result = unknown> {
  summary: string;
  result: z.ZodType<Result>;
  /** What each means. 200 alone by default. The highest is sent unless the method sets another. */
  statuses?: Record<number, string>;
  /** What each of the request's headers means. */
  headers?: Record<string, string>;
  /** For a body with no pipe, which the ledger checks once it has checked what the path names. */
  body?: z.ZodType;
}

export interface Description extends OperationOptions {
  query?: z.ZodType;
}

/** What a controller's method takes and gives. Nothing if it is not an `@Operation()`. */
export function descriptionOf(controller: Type, method: string): Description | undefined {
  const options = Reflect.getMetadata(OPERATION, controller, method) as
    OperationOptions | undefined;
  if (!options) return undefined;
  // Nest keys each decorated parameter as "TYPE:INDEX".
  const parameters = Object.entries(
    (Reflect.getMetadata(ROUTE_ARGS_METADATA, controller, method) ?? {}) as Record<
      string,
      { pipes: unknown[] }
    >,
  );
  const schemaOf = (type: RouteParamtypes): z.ZodType | undefined =>
    parameters
      .flatMap(([key, { pipes }]) => (key.startsWith(`${type}:`) ? pipes : []))
      .find((pipe): pipe is ZodPipe => pipe instanceof ZodPipe)?.schema;
  return {
    query: schemaOf(RouteParamtypes.QUERY),
    body: schemaOf(RouteParamtypes.BODY),
    ...options,
  };
}
