import type { JobWork } from '#core';
import type { Store } from '#redis';
import { runCommand } from '../executors/command.js';
import type { Executed, Execution } from '../executors/executor.js';
import { runHttp } from '../executors/http.js';
import { runInline } from '../executors/inline.js';
import { runIsolatedWithin } from '../executors/isolated.js';
import { withMiddleware } from '../executors/middleware.js';
import { Overruns } from '../executors/overruns.js';
import { Secrets } from '../executors/secrets.js';
import type { Handler } from '../handler.js';
import { MemoryWatch } from '../processes/memory-watch.js';
import { ProcessPool } from '../processes/pool.js';
import { Watchdog } from '../processes/watchdog.js';
import type { WorkerSettings } from './options.js';

/** Sends each kind of work to its executor, and owns the processes that they share. */
export class Executors {
  readonly watchdog: Watchdog;
  readonly memory = new MemoryWatch();
  /** Only handlers from a module can be loaded in another process. */
  readonly pool: ProcessPool | undefined;
  readonly overruns: Overruns;
  readonly #handlers: Map<string, Handler>;

  constructor(
    private readonly store: Store,
    private readonly settings: WorkerSettings,
  ) {
    this.overruns = new Overruns(store.logger);
    this.#handlers = withMiddleware(settings.handlers, settings.middleware);
    this.watchdog = new Watchdog(store.logger);
    if (settings.allowed.includes('command')) this.watchdog.start();
    this.pool =
      settings.module === undefined ? undefined : new ProcessPool(settings.module, this.watchdog);
  }

  readonly execute = async (execution: Execution): Promise<Executed> => {
    const { work, isolated } = execution.grant;
    if ('job' in work) {
      return isolated && this.pool
        ? this.#runIsolated(this.pool, work, execution)
        : runInline(work, execution, this.#handlers, this.overruns);
    }
    const secrets = new Secrets(this.store.connection.address);
    return 'command' in work
      ? runCommand(work, execution, secrets)
      : runHttp(work, execution, secrets);
  };

  async close(): Promise<void> {
    await this.pool?.close();
    this.watchdog.close();
  }

  #runIsolated(pool: ProcessPool, work: JobWork, execution: Execution): Promise<Executed> {
    const { handlers, middleware } = this.settings;
    const job = handlers.get(work.job)?.job;
    if (!job || middleware.length === 0) return pool.run(execution);
    return pool.run(execution, (inProcess) =>
      runIsolatedWithin(middleware, execution, inProcess, (run) =>
        runInline(work, execution, new Map([[work.job, { job, run }]])),
      ),
    );
  }
}
