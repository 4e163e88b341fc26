import { randomUUID } from 'node:crypto';
import { ConsoleLogger, Logger } from '@nestjs/common';
import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { connect } from '#engine';

async function runWith(logger) {
  const ledger = await connect({ redis: inject('redis'), prefix: `t-${randomUUID()}`, logger });
  onTestFinished(() => ledger.close());
  await ledger.startProducer();
  await ledger.startWorker({ handlers: { say: (run) => run.log('a\n\u001B[2Jb', { n: 1 }) } });
  const { id } = await ledger.enqueue('say', null);
  await ledger.runs.result(id);
  return id;
}

test("NestJS's Logger gets one line for each, with its fields and its own context", async () => {
  const log = vi.spyOn(ConsoleLogger.prototype, 'log').mockImplementation(() => {});
  vi.spyOn(ConsoleLogger.prototype, 'debug').mockImplementation(() => {});
  Logger.overrideLogger(new ConsoleLogger());
  const id = await runWith(new Logger('Jobs'));
  expect(log).toHaveBeenCalledWith(`a\\n\\u001b[2Jb {"n":1,"run":"${id}","attempt":1}`, 'Jobs');
});

test('a logger may leave levels out', async () => {
  const [info, log, ignore] = [vi.fn(), vi.fn(), () => {}];
  await runWith({ info, warn: ignore, error: ignore });
  await runWith({ log, warn: ignore, error: ignore });
  expect(info).toHaveBeenCalledWith(expect.any(Object), 'working');
  expect(log).toHaveBeenCalledWith(expect.stringMatching(/^working \{/));
});

test.each([false, 'debug', {}, console.log])('%o is refused as a logger', async (logger) => {
  await expect(runWith(logger)).rejects.toThrow(/^logger: expected a logger/);
});
