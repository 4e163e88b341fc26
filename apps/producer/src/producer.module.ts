import { Inject, Module, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Ledger, type Service } from '#engine';
import { Health } from '#runtime/application';

@Module({})
export class ProducerModule implements OnApplicationBootstrap, OnModuleDestroy {
  #producer: Service | undefined;

  constructor(
    @Inject(Ledger) private readonly ledger: Ledger,
    @Inject(Health) private readonly health: Health,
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
