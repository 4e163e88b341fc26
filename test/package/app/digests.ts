import { Injectable } from '@nestjs/common';
import { defineJob, NonRetryableError, type RunContext } from 'cronledger';
import { Handle, Ledger, Schedule } from 'cronledger/nestjs';
import { z } from 'zod';
import { Mailer } from './mailer';

export const digest = defineJob('digest', { payload: z.object({ to: z.string() }) });

@Injectable()
export class Digests {
  constructor(
    private readonly ledger: Ledger,
    private readonly mailer: Mailer,
  ) {}

  @Schedule('digests', { cron: process.env.DIGEST_CRON ?? '0 7 * * *' })
  async fanOut(run: RunContext): Promise<void> {
    await this.ledger.enqueue(digest, { to: 'ops' }, { key: run.idempotencyKey });
  }

  @Handle(digest)
  send({ payload }: RunContext<{ to: string }>): string {
    if (payload.to === 'nobody') throw new NonRetryableError('no such person');
    return this.mailer.send(payload.to);
  }

  @Handle('spin')
  spin(): never {
    console.log(this.mailer.send(String(process.pid)));
    for (;;);
  }
}
