import type { PipeTransform } from '@nestjs/common';
import type { z } from 'zod';
import { is } from '#core';

/** Checks a query or a body. The OpenAPI document describes it by the same schema. */
export class ZodPipe<Output = unknown> implements PipeTransform<unknown, Output> {
  constructor(readonly schema: z.ZodType<Output>) {}

  /** No body means the same as an empty one. */
  transform(value: unknown = {}): Output {
    return is.parse(this.schema, value);
  }
}
