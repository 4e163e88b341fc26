import { once } from 'node:events';
import { type IncomingMessage, request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { type HttpWork, isHttpUrl, messageOf, methodOf, quote, readRetryAfter, toIso } from '#core';
import type { Grant, Report } from '#redis';
import { decodeTrace } from '../operations/trace-context.js';
import { type Execution, failure } from './executor.js';
import type { Secrets } from './secrets.js';
import { upstreamJson } from './upstream-json.js';

const MAX_BODY = 8 * 1024;

/**
 * Makes one request. Redirects are not followed. Not `fetch`, which has time limits of its own and
 * refuses some ports.
 */
export async function runHttp(
  work: HttpWork,
  { grant, stop: { signal } }: Execution,
  secrets: Secrets,
): Promise<Report> {
  try {
    const url = secrets.resolve('the URL', work.http.url);
    if (!isHttpUrl(url))
      return failure('Error', 'the URL from the environment is not http:// or https://');
    const target = new URL(url);
    const headers = headersFor(work, grant, secrets);
    const content = bodyOf(work, headers);
    // Node gives a DELETE or OPTIONS request no length by itself, and a server then reads no body.
    if (content !== undefined) headers['content-length'] = String(Buffer.byteLength(content));
    const send = target.protocol === 'https:' ? httpsRequest : httpRequest;
    // A connection of its own: one kept alive may have been closed, which would cost an attempt.
    const request = send(target, { method: methodOf(work), headers, signal, agent: false });
    request.on('error', () => undefined).end(content);
    request.on('upgrade', (_response, socket) => {
      socket.destroy();
      request.emit('error', new Error('HTTP 101: the server switched protocols'));
    });
    const [response] = (await once(request, 'response', { signal })) as [IncomingMessage];

    const { statusCode: status = 0 } = response;
    const body = secrets.mask(await startOf(response)).slice(0, MAX_BODY);
    if (status >= 200 && status < 300)
      return { httpStatus: status, result: JSON.stringify({ status, body }) };
    const delayMs = readRetryAfter(response.headers, Date.now());
    return {
      ...failure('HttpStatus', body ? `HTTP ${status}: ${body}` : `HTTP ${status}`),
      httpStatus: status,
      wait: delayMs === undefined ? undefined : { delayMs },
    };
  } catch (error) {
    // With several addresses to try, Node's error has a code but no message.
    const why = messageOf(error) || String((error as NodeJS.ErrnoException).code);
    return failure('Error', `the request failed: ${secrets.mask(why)}`);
  }
}

function headersFor(
  { http, payload }: HttpWork,
  grant: Grant,
  secrets: Secrets,
): Record<string, string> {
  const headers = new Map([['user-agent', 'cronledger']]);
  if (payload !== undefined) headers.set('content-type', 'application/json');
  for (const [name, given] of Object.entries(http.headers ?? {})) {
    headers.set(name.toLowerCase(), secrets.resolve(`header ${quote(name)}`, given).trim());
  }
  // A schedule's name may be in any script, and a header may not.
  headers.set('idempotency-key', grant.idempotencyKey.replace(/[^!-$&-~]/gu, encodeURIComponent));
  headers.set('cronledger-scheduled-at', toIso(grant.scheduledAt));
  headers.set('cronledger-attempt', String(grant.attempt));
  const upstream = upstreamJson(grant);
  if (upstream) headers.set('cronledger-upstream', upstream);
  for (const [name, value] of Object.entries(decodeTrace(grant.trace)))
    headers.set(name.toLowerCase(), value);
  if (grant.index !== undefined) headers.set('cronledger-completion-index', String(grant.index));
  return Object.fromEntries(headers);
}

/** JSON, but for text that is sent as another content type. */
function bodyOf({ payload }: HttpWork, headers: Record<string, string>): string | undefined {
  const raw = typeof payload === 'string' && !/json/i.test(headers['content-type'] ?? '');
  return raw ? payload : JSON.stringify(payload);
}

/** Reads to the end, as the server may not be done until then, but keeps only the start. */
async function startOf(response: IncomingMessage): Promise<string> {
  let body = '';
  for await (const chunk of response.setEncoding('utf8')) {
    if (body.length < 2 * MAX_BODY) body += chunk as string;
  }
  return body;
}
