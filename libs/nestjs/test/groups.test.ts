import { Inject } from '@nestjs/common';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { defineJob } from '#core';
import { Handle, InjectRun, Ledger, Schedule } from '../src/index.js';
import { moduleOf, startOnClock } from './app.js';

const sync = defineJob('sync', {
  payload: z.object({ tenant: z.string() }),
  group: ({ tenant }) => tenant,
});

test('schedules, jobs and the injected ledger give runs their groups', async () => {
  const seen = [];
  class Tenants {
    constructor(@Inject(Ledger) readonly ledger) {}

    @Schedule('named', { cron: '0 1 * * *', group: 'ops' })
    async named({ group }) {
      seen.push(group);
      await this.ledger.enqueue(sync, { tenant: 'enqueued' });
    }
  }
  class Sync {
    constructor(@InjectRun() readonly run) {}

    @Schedule('derived', { cron: '0 2 * * *', payload: { tenant: 'scheduled' } })
    @Handle(sync)
    sync() {
      seen.push(this.run.group);
    }
  }
  const { ledger, clock } = await startOnClock(moduleOf([Tenants, Sync]));
  await ledger.groups.pause('default', 'enqueued');
  await clock.advance('3h');
  await ledger.groups.resume('default', 'enqueued');
  await clock.advance(0);
  expect(seen).toEqual(['ops', 'scheduled', 'enqueued']);
});
