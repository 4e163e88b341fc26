import {
  type BeforeApplicationShutdown,
  Inject,
  Injectable,
  type OnApplicationBootstrap,
} from '@nestjs/common';
import type { Ledger, Worker, WorkerSettings } from '#engine';
import { Health, OWN_LEDGER, Shutdown } from '#runtime/application';

export const WORKER_SETTINGS = Symbol('WorkerSettings');

@Injectable()
export class WorkerService implements OnApplicationBootstrap, BeforeApplicationShutdown {
  #worker: Worker | undefined;

  constructor(
    @Inject(WORKER_SETTINGS) private readonly settings: WorkerSettings,
    @Inject(OWN_LEDGER) private readonly ledger: Ledger,
    private readonly health: Health,
    private readonly shutdown: Shutdown,
  ) {}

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
