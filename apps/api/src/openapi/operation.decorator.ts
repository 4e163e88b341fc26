import { applyDecorators, HttpCode, UseInterceptors } from '@nestjs/common';
import { OPERATION, type OperationOptions } from './description.js';
import { UndeclaredInputInterceptor } from './undeclared-input.interceptor.js';

/** Fits only a method whose result has the type that its schema says. */
type OperationDecorator<Result> = <Method extends (...parameters: never[]) => Promise<Result>>(
  prototype: object,
  name: string,
  descriptor: TypedPropertyDescriptor<Method>,
) => void;

/**
 * Puts a route in the OpenAPI document, with the method's name as its `operationId`. Its query and
 * its body are those of its `ZodPipe`s, and it refuses either if it has no pipe for it.
 */
export function Operation<Result>(options: OperationOptions<Result>): OperationDecorator<Result> {
  const status = Math.max(200, ...Object.keys(options.statuses ?? {}).map(Number));
  const decorate = applyDecorators(HttpCode(status), UseInterceptors(UndeclaredInputInterceptor));
  return (prototype, name, descriptor) => {
    Reflect.defineMetadata(OPERATION, options, prototype.constructor, name);
    decorate(prototype, name, descriptor);
  };
}
