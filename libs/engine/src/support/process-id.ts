import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';

/** Names a producer or worker: where it runs, and a suffix, as a process may hold several. */
export function newProcessId(): string {
  return `${hostname()}:${process.pid}:${randomBytes(3).toString('hex')}`;
}
