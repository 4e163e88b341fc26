import { AsyncLocalStorage } from 'node:async_hooks';
import {
  Catch,
  Inject,
  Injectable,
  Logger,
  Scope,
  SetMetadata,
  UseFilters,
  UseGuards,
  UseInterceptors,
  UsePipes,
} from '@nestjs/common';
import { APP_FILTER, APP_INTERCEPTOR, Reflector } from '@nestjs/core';
import { defer, EMPTY, finalize, map, of, retry, throwError } from 'rxjs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { NonRetryableError, RetryAfter } from '#core';
import { Handle, InjectRun } from '../src/index.js';
import { errorOf, moduleOf, startOnClock } from './app.js';

const wrap = (name) => ({
  intercept: (_context, next) => next.handle().pipe(map((result) => `${name}(${result})`)),
});

/** Runs a handler with these decorators once. */
async function runWith(decorators, handler, options) {
  class Jobs {
    work(run) {
      return handler(run);
    }
  }
  const descriptor = Object.getOwnPropertyDescriptor(Jobs.prototype, 'work');
  for (const decorate of [Handle('work'), ...decorators])
    decorate(Jobs.prototype, 'work', descriptor);
  return (await startOnClock(moduleOf([Jobs]))).run('work', null, options);
}

const fail = () => Promise.reject(new RangeError('original'));

test('middleware is outermost, then the interceptors of the class and of the method', async () => {
  @Injectable()
  class Describing {
    constructor(
      @Inject(Reflector) readonly reflector,
      @InjectRun() readonly run,
    ) {}
    intercept(context, next) {
      const facts = [
        context.getType(),
        context.getClass().name,
        this.reflector.get('label', context.getHandler()),
        context.getArgByIndex(0).payload,
        this.run.payload,
      ];
      return wrap(facts.join()).intercept(context, next);
    }
  }
  @UseInterceptors(wrap('class'))
  @UseGuards({ canActivate: () => false })
  @UsePipes({ transform: () => 'piped' })
  class Jobs {
    @Handle('work')
    @SetMetadata('label', 'nightly')
    @UseInterceptors(Describing, wrap('last'))
    work(run) {
      return run.payload;
    }
  }
  const middleware = [async (_run, next) => `middleware(${await next()})`];
  const { run } = await startOnClock(moduleOf([Jobs], { worker: { middleware } }));
  for (const text of 'ab')
    expect((await run('work', text)).result).toBe(
      `middleware(class(cronledger,Jobs,nightly,${text},${text}(last(${text}))))`,
    );
});

test.each([
  ['a class', (Jobs) => Jobs],
  ['a factory', (Jobs) => ({ provide: 'jobs', useFactory: () => new Jobs() })],
])('an injectable interceptor applies to a provider from %s', async (_name, provide) => {
  @Injectable()
  class Named {
    constructor(@Inject('name') readonly name) {}
    intercept = (context, next) => wrap(this.name).intercept(context, next);
  }
  class Jobs {
    @Handle('work') @UseInterceptors(Named) work() {
      return 1;
    }
  }
  const { run } = await startOnClock(moduleOf([provide(Jobs), { provide: 'name', useValue: 'n' }]));
  expect((await run('work')).result).toBe('n(1)');
});

test("an interceptor's async context reaches the handler, and it may call the handler again", async () => {
  const storage = new AsyncLocalStorage();
  const intercept = (_context, next) => storage.run('kept', () => next.handle()).pipe(retry(1));
  const handler = vi.fn(() => storage.getStore()).mockImplementationOnce(fail);
  expect(await runWith([UseInterceptors({ intercept })], handler)).toMatchObject({
    result: 'kept',
  });
});

test('a NonRetryableError passes through interceptors and filters', async () => {
  const decorators = [UseInterceptors(wrap('a')), UseFilters({ catch() {} })];
  const run = await runWith(decorators, () => Promise.reject(new NonRetryableError('never')), {});
  expect(run).toMatchObject({ state: 'failed', reason: 'FailurePolicy' });
});

test('so does a RetryAfter, and a filter can make one', async () => {
  const filter = {
    catch: (error) => (error instanceof RetryAfter ? undefined : new RetryAfter(0)),
  };
  const handler = vi.fn().mockRejectedValueOnce(new RetryAfter(0)).mockImplementationOnce(fail);
  const decorators = [UseInterceptors(wrap('a')), UseFilters(filter)];
  const run = await runWith(decorators, handler, { backoffLimit: 0 });
  expect(run.attemptHistory.map(({ cause }) => cause)).toEqual(['RetryAfter', 'RetryAfter', null]);
});

test.each([
  ['no interceptor', [], 'b'],
  ['an interceptor', [UseInterceptors(wrap('a'))], 'a(b)'],
])(
  "with %s, the last value of a handler's Observable is its result",
  async (_name, decorators, result) => {
    expect(await runWith(decorators, async () => of('first', 'b'))).toMatchObject({ result });
    expect(errorOf(await runWith(decorators, () => defer(fail)))).toContain('original');
  },
);

test("a handler's Observable is unsubscribed when its attempt is stopped", async () => {
  const onEnd = vi.fn();
  class Jobs {
    @Handle('work') work() {
      return defer(() => clock.sleep('1h')).pipe(finalize(onEnd));
    }
  }
  const { ledger, clock } = await startOnClock(moduleOf([Jobs]));
  const { id } = await ledger.enqueue('work', null, { activeDeadlineSeconds: 1 });
  await clock.advance('1m');
  expect(await ledger.runs.get(id)).toMatchObject({ state: 'failed', reason: 'DeadlineExceeded' });
  expect(onEnd).toHaveBeenCalledOnce();
});

test("a filter that was written for HTTP does not hide the handler's error", async () => {
  class HttpFilter {
    catch(_error, host) {
      host.switchToHttp().getResponse().status(500);
    }
  }
  let log;
  const handler = (run) => {
    log = vi.spyOn(run, 'log');
    throw new NonRetryableError('never');
  };
  const run = await runWith([UseFilters(HttpFilter)], handler, {});
  expect(run).toMatchObject({ state: 'failed', reason: 'FailurePolicy' });
  expect(errorOf(run)).toContain('never');
  expect(log).toHaveBeenCalledWith(expect.stringContaining('filter HttpFilter broke'));
});

test.each([
  ['returns nothing', () => {}, 'original'],
  ['resolves to nothing', async () => {}, 'original'],
  ['returns an empty Observable', () => EMPTY, 'original'],
  ['returns the error', (error) => error, 'original'],
  ['throws', () => Promise.reject(new Error('other')), 'other'],
  ['returns an error', () => new Error('other'), 'other'],
  ['returns a failing Observable', () => throwError(() => new Error('other')), 'other'],
  ['returns an Observable of an error', () => of(new Error('other')), 'other'],
])('the attempt fails if a filter %s', async (_name, onError, error) => {
  const run = await runWith([UseFilters({ catch: onError })], fail);
  expect([run.state, errorOf(run)]).toEqual(['failed', expect.stringContaining(error)]);
});

test.each([
  [() => 0, 0],
  [() => of('a', 'b'), 'b'],
  [(_error, host) => host.getType(), 'cronledger'],
])('another value from a filter is the result: %s', async (onError, result) => {
  const run = await runWith([UseFilters({ catch: onError })], fail);
  expect(run).toMatchObject({ state: 'succeeded', result });
});

test("the nearest filter for the error's class gets it, in the attempt's scope", async () => {
  @Catch(RangeError)
  class Ranges {
    constructor(@InjectRun() readonly run) {}
    catch() {
      return `method ${this.run.payload}`;
    }
  }
  @UseFilters({ catch: () => 'class' })
  class Jobs {
    @Handle('work') @UseFilters(Ranges) work({ payload }) {
      throw new globalThis[payload]();
    }
  }
  const { run } = await startOnClock(moduleOf([Jobs]));
  expect((await run('work', 'RangeError')).result).toBe('method RangeError');
  expect((await run('work', 'TypeError')).result).toBe('class');
});

test.each([
  [undefined, 'own(1)', 'failed', 1],
  [false, 'own(1)', 'failed', 0],
  [true, 'global(scoped 1(own(1)))', 'succeeded', 0],
])(
  'global enhancers, with inheritAppConfig %s',
  async (inheritAppConfig, result, state, warnings) => {
    const warn = vi.spyOn(Logger.prototype, 'warn').mockReturnValue();
    onTestFinished(() => warn.mockRestore());
    class Scoped {
      constructor(@InjectRun() readonly run) {}
      intercept = (context, next) => wrap(`scoped ${this.run.payload}`).intercept(context, next);
    }
    class Jobs {
      @Handle('work') @UseInterceptors(wrap('own')) work({ payload }) {
        return payload ?? fail();
      }
    }
    const globals = [
      { provide: APP_INTERCEPTOR, useValue: wrap('global') },
      { provide: APP_INTERCEPTOR, useClass: Scoped, scope: Scope.REQUEST },
      { provide: APP_FILTER, useValue: { catch: () => 'caught' } },
    ];
    const { run } = await startOnClock(moduleOf([Jobs, ...globals], { inheritAppConfig }));
    expect((await run('work', 1)).result).toBe(result);
    expect((await run('work')).state).toBe(state);
    expect(warn.mock.calls).toEqual(
      Array(warnings).fill([expect.stringContaining('inheritAppConfig')]),
    );
  },
);
