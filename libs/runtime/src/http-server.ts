import { once } from 'node:events';
import {
  createServer,
  type IncomingMessage,
  type RequestListener,
  type ServerResponse,
} from 'node:http';
import type { AddressInfo } from 'node:net';
import type { OnApplicationShutdown } from '@nestjs/common';
import type { Metrics } from '#engine';
import type { Access } from './access.js';
import type { Health } from './health.js';
import { sendProblem } from './problem.js';

// How long requests that are under way may take once the process is stopping.
const CLOSING_MS = 5000;

const NOT_YET = { status: 503, code: 'RedisUnavailable', detail: 'Redis has not answered yet' };

const NO_API = {
  status: 404,
  code: 'NotFound',
  detail: 'the API is served by "cronledger serve" and "cronledger run"',
};

/** A process's one HTTP port. It answers from before Redis does, and hands the rest to the API. */
export class HttpServer implements OnApplicationShutdown {
  metrics: Metrics | undefined;
  #api: RequestListener | undefined;
  readonly #server = createServer((request, response) => void this.#answer(request, response));

  constructor(
    readonly access: Access,
    private readonly health: Health,
    private readonly awaitsApi: boolean,
  ) {}

  mount(api: RequestListener): void {
    this.#api = api;
  }

  /** Takes the first of the ports that is free, and resolves to the server's URL. */
  async listen([port, ...others]: number[]): Promise<URL> {
    const { host } = this.access;
    try {
      await once(this.#server.listen(port, host), 'listening');
    } catch (error) {
      if (others.length === 0 || (error as NodeJS.ErrnoException).code !== 'EADDRINUSE')
        throw error;
      return this.listen(others);
    }
    return new URL(
      `http://${host.includes(':') ? `[${host}]` : host}:${(this.#server.address() as AddressInfo).port}`,
    );
  }

  /** Last, so that health checks and the API answer while a worker drains. */
  async onApplicationShutdown(): Promise<void> {
    if (!this.#server.listening) return;
    const started = performance.now();
    const timer = setInterval(() => {
      if (performance.now() - started > CLOSING_MS) this.#server.closeAllConnections();
      else this.#server.closeIdleConnections();
    }, 20);
    await once(this.#server.close(), 'close');
    clearInterval(timer);
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = request.url?.split('?')[0];
    response.setHeader('x-content-type-options', 'nosniff').setHeader('cache-control', 'no-store');
    if (path === '/healthz' || path === '/readyz') {
      const ok = path === '/healthz' ? this.health.isAlive : await this.health.isReady();
      response
        .writeHead(ok ? 200 : 503, { 'content-type': 'application/json' })
        .end(JSON.stringify({ ok }));
      return;
    }
    await this.access.findSessions(request);
    if (path === '/metrics' && this.metrics && !this.access.refusal(request)) {
      const text = await this.metrics.text();
      response.writeHead(200, { 'content-type': this.metrics.contentType }).end(text);
    } else if (this.#api) this.#api(request, response);
    else {
      const isComing = this.awaitsApi || path === '/metrics';
      sendProblem(response, this.access.refusal(request) ?? (isComing ? NOT_YET : NO_API));
    }
  }
}
