import {
  type BeforeApplicationShutdown,
  type DynamicModule,
  Inject,
  Module,
  type OnApplicationBootstrap,
} from '@nestjs/common';
import { Ledger, type Worker, type WorkerSettings } from '#engine';
import { Health, Shutdown } from '#runtime/application';

const SETTINGS = Symbol('WorkerSettings');

@Module({})
export class WorkerModule implements OnApplicationBootstrap, BeforeApplicationShutdown {
  #worker: Worker | undefined;

  constructor(
    @Inject(SETTINGS) private readonly settings: WorkerSettings,
    @Inject(Ledger) private readonly ledger: Ledger,
    @Inject(Health) private readonly health: Health,
    @Inject(Shutdown) private readonly shutdown: Shutdown,
  ) {}

  static register(settings: WorkerSettings): DynamicModule {
    return { module: WorkerModule, providers: [{ provide: SETTINGS, useValue: settings }] };
  }

  async onApplicationBootstrap(): Promise<void> {
    const worker = (this.#worker = await this.ledger.startCheckedWorker(this.settings));
    this.health.watch(worker);
    this.shutdown.hurried.addEventListener('abort', () => {
      worker.handBack();
    });
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.#worker?.stop();
  }
}
