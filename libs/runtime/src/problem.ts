import { type ServerResponse, STATUS_CODES } from 'node:http';
import type { InputError } from '#core';

/** An RFC 9457 problem. `code` is stable, and `detail` may be reworded. */
export interface Problem {
  status: number;
  code: string;
  detail: string;
  problems?: InputError['problems'];
}

export function sendProblem(response: ServerResponse, problem: Problem): void {
  const { status } = problem;
  if (status === 401) response.setHeader('www-authenticate', 'Bearer');
  if (status === 503) response.setHeader('retry-after', '1');
  response.writeHead(status, { 'content-type': 'application/problem+json' });
  response.end(JSON.stringify({ type: 'about:blank', title: STATUS_CODES[status], ...problem }));
}
