import {
  type Executors,
  type Ledger,
  loadHandlers,
  type Service,
  type TestWorker,
  testWorkerOf,
  type Worker,
} from '#engine';
import type { Discovered, Explorer } from './explorer.js';
import { isHandlerProcess } from './handler-process.js';
import { checkOptions, checkTestOptions, type CronledgerOptions } from './options.js';
import { checkRootModule, settingsOf } from './worker-settings.js';

/** Starts what the decorators ask for once the application is up, and stops it first of all. */
export class Runner {
  readonly services: Service[] = [];
  worker: Worker | undefined;
  phase: 'starting' | 'started' | 'stopping' = 'starting';
  #executors: Executors | undefined;

  constructor(
    private readonly ledger: Ledger,
    private readonly options: CronledgerOptions,
    private readonly explorer: Explorer,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const testWorker = testWorkerOf(this.ledger);
    if (testWorker) await this.#startOnTestClock(testWorker);
    else if (!isHandlerProcess())
      await this.#start().catch(async (error: unknown) => {
        // Nest calls no hook after a failed start, and these would keep the process alive.
        await this.#executors?.close();
        await this.ledger.close();
        throw error;
      });
    this.phase = 'started';
  }

  async onModuleDestroy(): Promise<void> {
    this.phase = 'stopping';
    await Promise.all(this.services.map((service) => service.stop()));
  }

  async #start(): Promise<void> {
    const { ledger, services, options } = this;
    checkOptions(options);
    const discovered = this.explorer.explore();
    // Checked first, so that a replica that cannot start changes no schedule.
    const settings = await settingsOf(options, discovered);
    const executors = (this.#executors = settings?.module && ledger.executorsFor(settings));
    if (executors?.pool) await checkRootModule(executors.pool, discovered);

    await this.#declare(discovered);
    if (options.alerts) services.push(await ledger.startAlerts(options.alerts));
    if (options.producer !== false) services.push(await ledger.startProducer());
    if (settings)
      services.push((this.worker = await ledger.startCheckedWorker(settings, executors)));
  }

  /** The clock stands for every process of a deployment, whatever this one's part would be. */
  async #startOnTestClock(startWorker: TestWorker): Promise<void> {
    checkTestOptions(this.options);
    const discovered = this.explorer.explore();
    const handlers = await loadHandlers(discovered.handlers);
    await this.#declare(discovered);
    this.services.push(startWorker(handlers));
  }

  async #declare({ schedules }: Discovered): Promise<void> {
    if (this.options.schedules === false) return;
    const { owner = 'nestjs', adopt, calendars, windows } = this.options;
    this.services.push(
      await this.ledger.declare({ schedules, calendars, windows }, { owner, adopt }),
    );
  }
}
