import type { Handler } from './handler.js';
import type { Service } from './service.js';

/** Has a test clock run these handlers, until the service is stopped. */
export type TestWorker = (handlers: Map<string, Handler>) => Service;

// How `cronledger/nestjs` knows a ledger from `cronledger/testing`, though neither loads the other.
export const TEST_WORKER = Symbol.for('cronledger.testWorker');

export function testWorkerOf(ledger: object): TestWorker | undefined {
  return (ledger as { [TEST_WORKER]?: TestWorker })[TEST_WORKER];
}
