import {
  Inject,
  Injectable,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
} from '@nestjs/common';
import type { Ledger, Service } from '#engine';
import { Health, OWN_LEDGER } from '#runtime/application';

@Injectable()
export class ProducerService implements OnApplicationBootstrap, OnModuleDestroy {
  #producer: Service | undefined;

  constructor(
    @Inject(OWN_LEDGER) private readonly ledger: Ledger,
    private readonly health: Health,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    this.#producer = await this.ledger.startProducer();
    this.health.watch(this.#producer);
  }

  /** Before a worker in the same process drains, so that a standby can take over at once. */
  async onModuleDestroy(): Promise<void> {
    await this.#producer?.stop();
  }
}
