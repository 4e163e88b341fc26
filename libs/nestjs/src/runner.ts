import type { Ledger, Service } from '#engine';
import { workerSettings } from '#engine';
import { discover } from './discovery.js';
import type { HostModule } from './host.js';
import type { CronledgerOptions } from './options.js';

/** Starts what the decorators ask for once the application is up, and stops it first of all. */
export class Runner {
  readonly services: Service[] = [];
  phase: 'starting' | 'started' | 'stopping' = 'starting';

  constructor(
    private readonly ledger: Ledger,
    private readonly options: CronledgerOptions,
    private readonly modules: HostModule[],
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    try {
      await this.#start();
      this.phase = 'started';
    } catch (error) {
      // Nest calls no hook after a failed start, and the connection would keep the process alive.
      await this.ledger.close();
      throw error;
    }
  }

  async onModuleDestroy(): Promise<void> {
    this.phase = 'stopping';
    await Promise.all(this.services.map((service) => service.stop()));
  }

  async #start(): Promise<void> {
    const { ledger, services } = this;
    const { owner = 'nestjs', adopt, calendars, windows, producer, worker = {} } = this.options;
    const { handlers, schedules } = discover(this.modules);
    // Checked first, so that a replica that cannot start changes no schedule.
    const settings = worker && (await workerSettings({ ...worker, handlers }));
    if (this.options.schedules !== false)
      services.push(await ledger.declare({ schedules, calendars, windows }, { owner, adopt }));
    if (this.options.alerts) services.push(await ledger.startAlerts(this.options.alerts));
    if (producer !== false) services.push(await ledger.startProducer());
    if (!settings || handlers.length + settings.allowed.length === 0) return;
    for (const { queue } of worker.queues ? [] : Object.values(schedules))
      if (queue) settings.queues.add(queue);
    services.push(await ledger.startCheckedWorker(settings));
  }
}
