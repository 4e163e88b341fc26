import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Service } from '#engine';

/** Answers an orchestrator's probes for the producer and worker in this process. */
export class Health {
  readonly #services: Service[] = [];
  #server: Server | undefined;

  watch(service: Service): void {
    this.#services.push(service);
  }

  /** Resolves to the port. */
  async listen(port: number, host: string): Promise<number> {
    this.#server = createServer((request, response) => {
      const status = this.#statusOf(request.url?.split('?')[0]);
      response.writeHead(status, { 'content-type': 'application/json' });
      response.end(JSON.stringify({ ok: status === 200 }));
    }).listen(port, host);
    await once(this.#server, 'listening');
    return (this.#server.address() as AddressInfo).port;
  }

  close(): void {
    this.#server?.close().closeAllConnections();
  }

  #statusOf(path: string | undefined): number {
    if (path === '/healthz') return 200;
    if (path !== '/readyz') return 404;
    return this.#services.length > 0 && this.#services.every(({ healthy }) => healthy) ? 200 : 503;
  }
}
