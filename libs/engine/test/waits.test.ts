import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { causes, fail } from '../../../test/support/handlers.js';
import { project } from '../../../test/support/journal.js';
import { createStaged, runOnce } from '../../../test/support/staged.js';
import { createWorld } from '../../../test/support/world.js';

describe('sleep', () => {
  test('is unseen by catch and finally, and spends neither backoffLimit nor the timeout', async () => {
    const seen = [];
    const { ledger, clock, add, starts } = await createStaged(async (run) => {
      try {
        await run.sleep('a', '1h');
        await run.sleep('b', new Date('2027-01-04T03:00Z'));
      } catch {
        seen.push('catch');
      } finally {
        seen.push('finally');
      }
    });
    const [id] = await add('x', { backoffLimit: 0, attemptTimeoutSeconds: 5 });
    await clock.advance('2h');
    expect(await ledger.runs.get(id)).toMatchObject({ state: 'waiting', reason: 'Sleeping' });
    await clock.advance('2h');
    expect(causes(await ledger.runs.get(id))).toEqual(['Suspended', 'Suspended', null]);
    expect([starts, seen]).toEqual([['x@0', 'x@3600', 'x@10800'], ['finally']]);
  });

  test('counts against activeDeadlineSeconds', async () => {
    const { run } = await runOnce((run) => run.sleep('a', '1h'), { activeDeadlineSeconds: 60 });
    expect(run).toMatchObject({
      reason: 'DeadlineExceeded',
      finishedAt: '2027-01-04T00:01:00.000Z',
    });
  });

  test('suspends only once it is awaited', async () => {
    const { run } = await runOnce(async (run, clock) => {
      const hour = run.sleep('a', '1h');
      if (run.attempt === 1) await run.step('first', () => {}).then(() => clock.sleep('10s'));
      await hour;
    });
    expect(run.attemptHistory).toMatchObject([
      { finishedAt: '2027-01-04T00:00:10.000Z' },
      { startedAt: '2027-01-04T01:00:00.000Z' },
    ]);
  });

  test.each([
    [{ ordered: true }, ['A@0', 'A@60', 'B@60']],
    [{ concurrency: 1 }, ['A@0', 'B@0', 'A@60']],
  ])('under %j keeps its place in the order, but no slot', async (perGroup, expected) => {
    const { ledger, add, clock, starts } = await createStaged(
      (run) => run.payload === 'A' && run.sleep('a', '1m'),
    );
    await ledger.queues.limits('default', { perGroup });
    await add('A B', { group: 'g' });
    await clock.advance('1h');
    expect(starts).toEqual(expected);
  });

  test("keeps its schedule's next tick waiting", async () => {
    const { ledger, clock, starts } = await createStaged((run) => run.sleep('a', '90m'));
    await ledger.schedules.apply({ s: { cron: '0 1,2 * * *', job: 'work', payload: 's' } });
    await clock.advance('150m');
    expect(starts).toEqual(['s@3600', 's@9000', 's@9000']);
  });
});

describe('receive', () => {
  test('gets a message that is sent before it, while it waits, or not at all', async () => {
    const { ledger, clock, add, reasonOf } = await createStaged((run) =>
      run.receive('reply', { timeout: '3d' }),
    );
    const ids = await add('early late never');
    await ledger.runs.send(ids[0], 'reply', 1);
    await clock.advance('1d');
    await ledger.runs.send(ids[1], 'other', 0);
    await clock.advance(0);
    expect(await Promise.all(ids.map(reasonOf))).toEqual([
      null,
      'WaitingForMessage',
      'WaitingForMessage',
    ]);
    await ledger.runs.send(ids[1], 'reply');
    await clock.advance('7d');
    expect(await Promise.all(ids.map((id) => ledger.runs.get(id)))).toMatchObject([
      { result: { data: 1 }, attempts: 1 },
      { result: { data: null }, attempts: 2, finishedAt: '2027-01-05T00:00:00.000Z' },
      { result: null, attempts: 2, finishedAt: '2027-01-07T00:00:00.000Z' },
    ]);
  });

  test('waits without a limit, and takes the first of several names, each message once', async () => {
    const { ledger, clock, add } = await createStaged(async (run) => [
      await run.receive(['yes', 'no']),
      await run.receive(['yes', 'no'], { as: 'second' }),
    ]);
    const [id] = await add('x');
    await clock.advance('30d');
    for (const name of ['no', 'no', 'yes']) await ledger.runs.send(id, name, name, { key: name });
    await clock.advance(0);
    expect(await ledger.runs.get(id)).toMatchObject({
      attempts: 2,
      result: ['no', 'yes'].map((name) => ({ name, data: name })),
    });
    expect(await ledger.runs.send(id, 'no', 'no', { key: 'no' })).toEqual({ sent: false });
    await expect(ledger.runs.send(id, 'no')).rejects.toMatchObject({ code: 'WrongState' });
  });

  test('takes the messages of one name in their order', async () => {
    const { ledger, clock, add } = await createStaged(async (run) => {
      const all = [];
      for (let n = 0; n < 4; n++) all.push((await run.receive('m', { as: `m${n}` })).data);
      return all;
    });
    const [id] = await add('x');
    for (const batch of [[1, 2, 3], [4]]) {
      for (const data of batch) await ledger.runs.send(id, 'm', data);
      await clock.advance(0);
    }
    expect((await ledger.runs.get(id)).result).toEqual([1, 2, 3, 4]);
  });

  test('does not begin its timeout anew after a failure, and a message after it is too late', async () => {
    const { ledger, clock, add } = await createStaged(async (run) => {
      const [reply] = await Promise.all([
        run.receive('reply', { timeout: '1h' }),
        run.step('other', run.attempt < 3 ? fail : Date),
      ]);
      return reply ?? 'timed out';
    });
    const [id] = await add('x');
    await clock.advance('59m');
    await clock.advance('1m');
    expect(await ledger.runs.get(id)).toMatchObject({ result: 'timed out' });

    const [late] = await add('y');
    await clock.advance('1m');
    await ledger.queues.pause('default');
    await clock.advance('2h');
    await ledger.runs.send(late, 'reply');
    await ledger.queues.resume('default');
    await clock.advance(0);
    expect(await ledger.runs.get(late)).toMatchObject({ result: 'timed out' });
  });

  test('has the same winner of a race in every pass', async () => {
    const winners = [];
    const { ledger, clock, add } = await createStaged(async (run) => {
      winners.push(await Promise.race([run.sleep('nap', '1h'), run.receive('m')]));
      await run.sleep('a', '2h');
      await run.sleep('b', '2h');
    });
    const [id] = await add('x');
    await clock.advance('1m');
    await ledger.runs.send(id, 'm', 1);
    await clock.advance('1d');
    expect(winners).toEqual(Array(3).fill({ data: 1 }));
  });

  test('that has lost a race does not suspend the handler later', async () => {
    const { run } = await runOnce(async (run) => {
      await Promise.race([run.sleep('nap', '1h'), run.receive('never')]);
      return sleep(20, 'done');
    });
    expect(run).toMatchObject({ result: 'done', attempts: 2 });
  });

  test('that has lost a race takes no message, then or in a later pass', async () => {
    const { ledger, clock, add } = await createStaged(async (run) => [
      await Promise.race([run.receive('m'), run.sleep('nap', '1h')]),
      await run.receive('m', { as: 'again' }),
      await Promise.race([run.receive('a'), run.receive('b')]),
      await run.receive('b', { as: 'other' }),
    ]);
    const [id] = await add('x');
    await clock.advance('2h');
    for (const name of ['b', 'a', 'm']) await ledger.runs.send(id, name, name);
    await clock.advance(0);
    expect((await ledger.runs.get(id)).result).toEqual([
      null,
      ...['m', 'a', 'b'].map((data) => ({ data })),
    ]);
  });

  test('gets a message that was sent before its debounced run was replaced', async () => {
    const { ledger, clock, add } = await createStaged((run) => run.receive('m'));
    const debounce = { key: 'k', delay: '1m' };
    const [id] = await add('first', { debounce });
    await ledger.runs.send(id, 'm', 1);
    await add('second', { debounce });
    await clock.advance('1m');
    expect(await ledger.runs.get(id)).toMatchObject({ payload: 'second', result: { data: 1 } });
  });

  test('beside a sleep needs both to be over', async () => {
    const { run } = await runOnce((run) =>
      Promise.all(
        [run.sleep('nap', '1h'), run.receive('never', { timeout: '2h' })].map((wait) =>
          wait.then(String),
        ),
      ),
    );
    expect(run).toMatchObject({ finishedAt: '2027-01-04T02:00:00.000Z', attempts: 3 });
  });

  test('in a retry waits anew, and has the unread messages', async () => {
    const { ledger, clock, add } = await createStaged(async (run) => [
      await run.receive('a', { timeout: '1h' }),
      await run.receive('b'),
    ]);
    const [id] = await add('x');
    await clock.advance(0);
    await ledger.runs.send(id, 'b', 2);
    await ledger.runs.cancel(id);
    await clock.advance('1d');
    const retry = await ledger.runs.retry(id);
    await clock.advance('1m');
    await ledger.runs.send(retry.id, 'a', 1);
    await clock.advance(0);
    expect((await ledger.runs.get(retry.id)).result).toEqual([{ data: 1 }, { data: 2 }]);
  });

  test('send names what it refuses', async () => {
    const { ledger, add } = await createStaged();
    const [id] = await add('x');
    await expect(ledger.runs.send('run_00', 'a')).rejects.toMatchObject({ code: 'NotFound' });
    await expect(ledger.runs.send(id, '')).rejects.toThrow(/^name: /);
    await expect(ledger.runs.send(id, 'a', 'x'.repeat(65_536))).rejects.toThrow(/^data: .*64 KiB/);
    for (let sent = 0; sent < 1000; sent += 20)
      await Promise.all(Array.from({ length: 20 }, () => ledger.runs.send(id, 'a')));
    await expect(ledger.runs.send(id, 'a')).rejects.toThrow('limit of 1000 unread messages');
  });
});

const HANDLERS = `
export default {
  async pipeline(run) {
    const pids = [await run.step('a', () => process.pid)];
    await run.sleep('b', 10);
    const reply = await run.receive('c');
    const [child] = await run.children('d', [{ job: 'child', payload: reply.data }]);
    return { samePid: pids[0] === process.pid, child: child.result };
  },
  child: (run) => [run.payload, run.parent],
};`;

describe.each(['inline', 'process'])('with isolation %s', (isolation) => {
  test('all four work on one slot, and middleware ends each pass', async () => {
    const world = await createWorld();
    const ends = vi.fn();
    const watch = (run, next) => next().then(() => void ends(run.job, run.suspended));
    const handlers = project({ 'h.js': HANDLERS }).file('h.js');
    await world.startWorker({ handlers, middleware: [watch], concurrency: 1 });
    const { id } = await world.ledger.enqueue('pipeline', null, { isolation, backoffLimit: 0 });
    await world.reaches(id, { reason: 'WaitingForMessage' });
    await world.ledger.runs.send(id, 'c', 'hello');
    expect(await world.ledger.runs.result(id)).toEqual({ samePid: true, child: ['hello', id] });
    const { attempts } = await world.ledger.runs.get(id);
    expect(ends.mock.calls.filter(([job]) => job === 'pipeline').map(([, is]) => is)).toEqual([
      ...Array(attempts - 1).fill(true),
      false,
    ]);
  });
});
