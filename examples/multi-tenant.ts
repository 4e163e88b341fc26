// The service of docs/guides/multi-tenant.md. Import TenantsModule beside CronledgerModule.
import { Injectable, Module } from '@nestjs/common';
import { defineJob, RetryAfter, type RunContext } from 'cronledger';
import { Handle, Ledger } from 'cronledger/nestjs';
import { z } from 'zod';

const sync = defineJob('sync', {
  payload: z.object({ tenant: z.string(), contact: z.string().optional() }),
  group: ({ tenant }) => tenant,
  activeDeadlineSeconds: 3600,
});

const notify = defineJob('notify', {
  payload: z.object({ tenant: z.string(), event: z.string() }),
  group: ({ tenant }) => tenant,
  queue: 'webhooks',
  backoffLimit: 5,
});

/** Stands for your client of another company's API. */
@Injectable()
export class Crm {
  pull(tenant: string, contact?: string): Promise<Response> {
    return Promise.resolve(Response.json({ tenant, contact }));
  }
}

/** Stands for your client of the tenants' own endpoints. */
@Injectable()
export class Webhooks {
  post(tenant: string, event: string): Promise<void> {
    return Promise.resolve(console.log(`${tenant}: ${event}`));
  }
}

@Injectable()
export class Tenants {
  constructor(private readonly ledger: Ledger) {}

  async onModuleInit() {
    await this.ledger.queues.limits('default', {
      perGroup: { concurrency: 2, rateLimit: { max: 10, duration: '1s' } },
    });
    await this.ledger.queues.limits('webhooks', { perGroup: { ordered: true } });
  }

  async signUp(tenant: string, timeZone: string, contacts: string[]) {
    await this.ledger.schedules.upsert(`tenant:${tenant}/sync`, {
      cron: '0 3 * * *',
      timeZone,
      job: sync,
      payload: { tenant },
    });
    await this.ledger.enqueueMany(
      contacts.map((contact) => ({
        job: sync,
        payload: { tenant, contact },
        key: `first/${tenant}/${contact}`,
      })),
    );
  }

  async changePlan(tenant: string, plan: 'free' | 'business') {
    const limits = plan === 'business' ? { concurrency: 10, weight: 3 } : null;
    await this.ledger.groups.limits('default', tenant, limits);
  }

  async leave(tenant: string) {
    await this.ledger.schedules.remove(`tenant:${tenant}/sync`);
    await this.ledger.runs.cancelAll({ group: tenant });
    await this.ledger.groups.limits('default', tenant, null);
  }
}

@Injectable()
class Work {
  constructor(
    private readonly ledger: Ledger,
    private readonly crm: Crm,
    private readonly webhooks: Webhooks,
  ) {}

  @Handle(sync)
  async sync(run: RunContext<{ tenant: string; contact?: string }>) {
    const { tenant, contact } = run.payload;
    const response = await this.crm.pull(tenant, contact);
    if (response.status === 429) throw new RetryAfter('60s', { hold: 'group' });
    if (!response.ok) throw new Error(`the CRM answered ${response.status}`);
    const event = `synced ${contact ?? 'all'}`;
    await this.ledger.enqueue(notify, { tenant, event }, { key: run.idempotencyKey });
  }

  @Handle(notify)
  async notify({ payload }: RunContext<{ tenant: string; event: string }>) {
    await this.webhooks.post(payload.tenant, payload.event);
  }
}

@Module({ providers: [Crm, Webhooks, Tenants, Work], exports: [Tenants] })
export class TenantsModule {}
