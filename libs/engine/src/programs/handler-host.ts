// A process that runs a worker's isolated handlers, one attempt at a time.
import { setTimeout as sleep } from 'node:timers/promises';
import { type JobWork, messageOf, SECOND } from '#core';
import type { Grant, Report } from '#redis';
import { callHandler } from '../executors/call-handler.js';
import { Stop } from '../executors/stop.js';
import { flushSpans, withinTrace } from '../operations/tracing.js';
import { callOf, type FromHost, type ToHost } from '../processes/messages.js';
import { after } from '../support/timer.js';
import { loadHandlers } from '../worker/load-handlers.js';

// The worker signals the whole group, for what handlers have started. Handlers get an abort.
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => undefined);
let flushed: Promise<void> | undefined;
process.on('disconnect', () => {
  if (!flushed) process.exit();
  void Promise.race([flushed, sleep(SECOND)]).then(() => process.exit());
});

const handlers = await loadHandlers(process.argv[2] ?? '').catch((error: unknown) => {
  console.error(messageOf(error));
  process.exit(1);
});
const ownChildren = countChildren();
let latest: Stop | undefined;

function countChildren(): number {
  return process.getActiveResourcesInfo().filter((kind) => kind === 'ProcessWrap').length;
}

function send(message: FromHost): void {
  if (process.connected) process.send?.(message);
}

async function run(grant: Grant): Promise<void> {
  const stop = (latest = new Stop());
  const call = callOf(grant);
  // The worker's word may never come, if it is frozen.
  const timers = [
    grant.deadlineMs === undefined
      ? []
      : after(grant.deadlineMs, () => stop.order('DeadlineExceeded')),
    grant.timeoutMs === undefined ? [] : after(grant.timeoutMs, () => stop.order('Timeout')),
  ].flat();

  const handle = (): Promise<Report> =>
    callHandler(handlers, grant.work as JobWork, {
      grant,
      stop,
      log: (level, message, fields) => send({ cronledger: 'log', call, level, message, fields }),
      progress: (json) => send({ cronledger: 'progress', call, json }),
    });
  const report = await (grant.trace === undefined ? handle() : withinTrace(grant.trace, handle));
  for (const cancel of timers) cancel();
  // Not left to the SDK's own timer, as an idle process may be killed at any moment.
  if (grant.trace !== undefined) flushed = flushSpans();
  // A child that has just exited is counted until the event loop has closed its handle.
  if (countChildren() > ownChildren) await sleep(1);
  // Work that was told to stop has not succeeded, however quietly it returns.
  const { cause } = stop;
  send({
    cronledger: 'report',
    call,
    report: cause ? { cause } : report,
    leftovers: countChildren() > ownChildren,
  });
}

process.on('message', (message: ToHost) => {
  if ('run' in message) void run(message.run);
  else latest?.order(message.stop);
});
send({ cronledger: 'ready' });
