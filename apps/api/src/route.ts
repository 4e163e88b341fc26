import type { z } from 'zod';
import { is } from '#core';
import type { Ledger } from '#engine';

interface Input<Query> {
  /** What stands for `{…}` in the path. */
  name: string;
  query: Query;
  /** Passed on as it came, since the library checks it, with the schema that the route names. */
  body: never;
  header: (name: string) => string | undefined;
}

/** A result with another status than 200. */
export class Answer<Body> {
  constructor(
    readonly status: number,
    readonly body: Body,
    readonly location?: string,
  ) {}
}

/** One operation. The server and the OpenAPI document are both made from these. */
export interface Route<Query = unknown, Result = unknown> {
  id: string;
  method: 'get' | 'post' | 'put' | 'patch' | 'delete';
  path: string;
  summary: string;
  query: z.ZodType<Query>;
  headers?: Record<string, string>;
  body?: z.ZodType;
  result: z.ZodType<Result>;
  /** 200 alone by default. */
  statuses?: Record<number, string>;
  call(ledger: Ledger, input: Input<Query>): Promise<NoInfer<Result | Answer<Result>>>;
}

export function route<Result, Query = object>(
  given: Omit<Route<Query, Result>, 'query'> & { query?: z.ZodType<Query> },
): Route {
  return { query: is.strict({}), ...given };
}
