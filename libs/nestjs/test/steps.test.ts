import { Catch, UseFilters, UseInterceptors } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { tap } from 'rxjs';
import { expect, onTestFinished, test } from 'vitest';
import { createWorld } from '../../../test/support/world.js';
import { Handle, InjectRun } from '../src/index.js';
import { moduleOf, startOnClock } from './app.js';

function pipeline(wait) {
  const seen = [];
  class Watch {
    intercept(context, next) {
      const run = context.getArgByIndex(0);
      return next.handle().pipe(tap({ complete: () => seen.push(run.suspended) }));
    }
  }
  @Catch()
  class Filter {
    catch(error) {
      seen.push(error);
    }
  }
  class Jobs {
    constructor(@InjectRun() readonly run) {}

    @Handle('parent')
    @UseInterceptors(Watch)
    @UseFilters(Filter)
    async parent(run) {
      const attempt = await this.run.step('first', () => run.attempt);
      await run.sleep('nap', wait);
      const { data } = await run.receive('go');
      const [{ result }] = await run.children('all', [{ job: 'child', payload: data }]);
      return [attempt, result];
    }

    @Handle('child')
    child({ payload }) {
      return payload * 2;
    }
  }
  return { Jobs, seen };
}

test('on the test clock, interceptors finish at each wait and filters see nothing', async () => {
  const { Jobs, seen } = pipeline('1d');
  const { ledger, clock, run } = await startOnClock(moduleOf([Jobs]));
  const { id } = await run('parent');
  await clock.advance('1d');
  await ledger.runs.send(id, 'go', 21);
  await clock.advance(0);
  expect(await ledger.runs.result(id)).toEqual([1, 42]);
  expect(seen).toEqual([true, true, true, false]);
});

test('the same holds on a worker', async () => {
  const { Jobs, seen } = pipeline(10);
  const { redis, prefix, ledger, reaches } = await createWorld();
  const imports = [moduleOf([Jobs], { redis, prefix })];
  const app = await (await Test.createTestingModule({ imports }).compile()).init();
  onTestFinished(() => app.close());
  const { id } = await ledger.enqueue('parent', null, { backoffLimit: 0 });
  await reaches(id, { reason: 'WaitingForMessage' });
  await ledger.runs.send(id, 'go', 21);
  expect(await ledger.runs.result(id)).toEqual([1, 42]);
  const { attempts } = await ledger.runs.get(id);
  expect(seen).toEqual([...Array(attempts - 1).fill(true), false]);
});
