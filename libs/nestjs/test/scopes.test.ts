import { Controller, Inject, Injectable, Scope } from '@nestjs/common';
import { ContextIdFactory, ModuleRef, REQUEST } from '@nestjs/core';
import { expect, onTestFinished, test } from 'vitest';
import { CRONLEDGER_RUN, Handle, InjectRun, isRun } from '../src/index.js';
import { errorOf, moduleOf, startOnClock } from './app.js';

@Injectable()
class Audit {
  constructor(@InjectRun() readonly run) {}
}

test('each attempt has its own scope, also beside another and after a retry', async () => {
  const seen = [];
  @Injectable()
  class Repository {
    constructor(@Inject(Audit) readonly audit) {}
  }
  @Injectable()
  class Jobs {
    constructor(
      @Inject(Audit) readonly audit,
      @Inject(Repository) readonly repository,
      @Inject(REQUEST) readonly request,
      @Inject(ModuleRef) readonly moduleRef,
    ) {}

    @Handle('work')
    async work(run) {
      await clock.sleep('1s');
      const resolved = await this.moduleRef.resolve(Audit, ContextIdFactory.getByRequest(run));
      const audits = new Set([this.audit, this.repository.audit, resolved]);
      const runs = new Set([run, this.request, this.audit.run]);
      seen.push(`${this.audit.run.payload}${run.attempt} ${audits.size} ${runs.size}`);
      if (run.attempt === 1) throw new Error('again');
    }
  }
  const { ledger, clock } = await startOnClock(moduleOf([Audit, Repository, Jobs]));
  await Promise.all(['a', 'b'].map((payload) => ledger.enqueue('work', payload)));
  await clock.advance('1h');
  expect(seen.sort()).toEqual(['a1 1 1', 'a2 1 1', 'b1 1 1', 'b2 1 1']);
});

test.each([
  ['default', Scope.DEFAULT, [1, 2]],
  ['request', Scope.REQUEST, [1, 1]],
  ['transient', Scope.TRANSIENT, [1, 1]],
])('a provider and a controller in the %s scope', async (_name, scope, counts) => {
  @Injectable({ scope })
  class Jobs {
    count = 0;
    @Handle('provider') work() {
      return ++this.count;
    }
  }
  @Controller({ scope })
  class Routes {
    count = 0;
    @Handle('controller') work() {
      return ++this.count;
    }
  }
  const providers = [
    { provide: 'alias', useExisting: 'jobs' },
    { provide: 'jobs', useClass: Jobs },
  ];
  const { run } = await startOnClock(moduleOf(providers, {}, { controllers: [Routes] }));
  for (const job of ['provider', 'controller'])
    expect([(await run(job)).result, (await run(job)).result]).toEqual(counts);
});

test('a factory gets the run by its token, and its failure is that of the attempt', async () => {
  const tenant = {
    provide: 'tenant',
    inject: [CRONLEDGER_RUN],
    useFactory: async ({ payload }) => payload ?? Promise.reject(new Error('no tenant')),
  };
  @Injectable()
  class Jobs {
    constructor(@Inject('tenant') readonly tenant) {}
    @Handle('work') work() {
      return this.tenant;
    }
  }
  const { run } = await startOnClock(moduleOf([tenant, Jobs]));
  expect(errorOf(await run('work'))).toContain('no tenant');
  expect(await run('work', 'acme')).toMatchObject({ result: 'acme' });
});

test('a handler is found in a class that a scoped factory makes', async () => {
  class Jobs {
    constructor(readonly audit) {}
    @Handle('work') work() {
      return this.audit.run.payload;
    }
  }
  const jobs = { provide: Jobs, inject: [Audit], useFactory: (audit) => new Jobs(audit) };
  const { run } = await startOnClock(moduleOf([Audit, jobs]));
  for (const payload of 'ab') expect((await run('work', payload)).result).toBe(payload);
});

test('in the scope of another kind of request, there is no run', async () => {
  const { app } = await startOnClock(moduleOf([Audit]));
  const scope = ContextIdFactory.create();
  app.registerRequestByContextId({ url: '/' }, scope);
  expect((await app.resolve(Audit, scope)).run).toBeNull();
});

test("a durable provider is shared by a tenant's attempts", async () => {
  const tenants = { a: ContextIdFactory.create(), b: ContextIdFactory.create() };
  ContextIdFactory.apply({
    attach: (own, request) => ({
      resolve: ({ isTreeDurable }) => (isTreeDurable ? tenants[request.payload] : own),
      payload: { tenant: isRun(request) && request.payload },
    }),
  });
  onTestFinished(() => ContextIdFactory.apply(undefined));
  @Injectable({ scope: Scope.REQUEST, durable: true })
  class Pool {
    uses = 0;
    constructor(@Inject(REQUEST) readonly request) {}
  }
  @Injectable()
  class Jobs {
    constructor(@Inject(Pool) readonly pool) {}
    @Handle('work') work() {
      return `${this.pool.request.tenant}${++this.pool.uses}`;
    }
  }
  const { run } = await startOnClock(moduleOf([Pool, Jobs]));
  const results = [];
  for (const tenant of 'aba') results.push((await run('work', tenant)).result);
  expect(results).toEqual(['a1', 'b1', 'a2']);
});
