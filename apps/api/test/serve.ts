import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';
import { openLedger } from '#engine';
import {
  Access,
  Health,
  HttpServer,
  RuntimeModule,
  startHttpApplication,
} from '#runtime/application';
import { createWorld } from '../../../test/support/world.js';
import { ApiModule } from '../src/api.module.js';

/** Calls a server that the test started. Not `fetch`, which would not send any Host header. */
export function client(url) {
  return async (line, body, headers) => {
    const [method, path] = line.split(' ');
    const sent = request(new URL(path, url), { method, headers });
    const [response] = await once(
      sent.end(typeof body === 'object' ? JSON.stringify(body) : body),
      'response',
    );
    const answer = await text(response);
    const isJson = response.headers['content-type']?.includes('json');
    return {
      status: response.statusCode,
      headers: response.headers,
      body: isJson ? JSON.parse(answer) : answer,
    };
  };
}

/** The API in this process, on an empty ledger unless it is given another's `prefix`. */
export async function serve({ env = {}, allowed = [], partitions, ...options } = {}) {
  const world = await createWorld(options);
  const ledger = partitions
    ? await world.open((own) => openLedger({ ...own, prefix: `${own.prefix}-split`, partitions }))
    : world.ledger;
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const health = new Health();
  const server = new HttpServer(new Access('127.0.0.1'), health, true);
  vi.unstubAllEnvs();
  server.access.sessions = ledger.sessions();
  // It hears no signals, so it needs no Shutdown.
  const runtime = { ledger, logger: world.logger, health, server, shutdown: null };
  const application = await startHttpApplication(
    RuntimeModule.register(runtime, [ApiModule.register(allowed)]),
  );
  health.started = true;
  const url = await server.listen([0]);
  onTestFinished(() => application.close());
  return { world, url, call: client(url) };
}
