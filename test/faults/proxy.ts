import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** Stands between one process and Redis, to break the connections that are open at some moment. */
export async function startProxy(port) {
  const [sockets, live] = [new Set(), new Set()];
  const server = createServer((near) => {
    const far = connect(port, '127.0.0.1');
    const link = { near, far };
    live.add(link);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.setNoDelay());
      from.on('data', (bytes) => live.has(link) && !(link.deaf && from === far) && to.write(bytes));
      from
        .on('error', () => {})
        .on('close', () => (sockets.delete(from), live.delete(link), to.destroy()));
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  return {
    url: `redis://127.0.0.1:${server.address().port}`,
    drop: () => live.forEach(({ near }) => near.resetAndDestroy()),
    /** Neither end is told, and nothing more passes. */
    halfOpen: () => live.clear(),
    /** Commands are still run, but their replies are lost. */
    deafen: () => live.forEach((link) => (link.deaf = true)),
  };
}
