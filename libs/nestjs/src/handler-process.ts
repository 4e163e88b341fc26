// The mark is on the global object. In the environment it would pass to the programs that a handler starts.
const MARK = Symbol.for('cronledger.nestjs.handlerProcess');

const marks = globalThis as { [MARK]?: { onApplication: () => Promise<void> } };

/**
 * Whether this process is a child that has booted `worker.rootModule` to run handlers. Lifecycle hooks
 * run there too, so check it in one that consumes messages, opens a port or migrates a database.
 */
export function isHandlerProcess(): boolean {
  return marks[MARK] !== undefined;
}

/** Each application with `CronledgerModule` that this process creates waits for `onApplication`. */
export function markHandlerProcess(onApplication: () => Promise<void>): void {
  marks[MARK] = { onApplication };
}

export async function announceApplication(): Promise<void> {
  await marks[MARK]?.onApplication();
}
