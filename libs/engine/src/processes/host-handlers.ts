// The child's end of a HandlerProcess: it runs a worker's isolated handlers, one attempt at a time.
import { setTimeout as sleep } from 'node:timers/promises';
import { type JobWork, messageOf, SECOND } from '#core';
import type { Grant, Report } from '#redis';
import { callHandler } from '../executors/call-handler.js';
import { Stop } from '../executors/stop.js';
import type { Handler } from '../handler.js';
import { flushSpans, withinTrace } from '../operations/tracing.js';
import type { AskWorker } from '../steps/requests.js';
import { after } from '../support/timer.js';
import { followWorker } from './inheritance.js';
import { callOf, type FromHost, type ToHost } from './messages.js';

export interface Hosted {
  handlers: Map<string, Handler>;
  /** Called if the process is retired between attempts. After a failed attempt it just ends. */
  close?: () => Promise<void>;
}

let flushed: Promise<void> | undefined;

/** The requests that the worker has yet to answer, by their numbers. */
const asked = new Map<number, (answer: { output?: unknown; error?: string }) => void>();
let lastAsked = 0;

/** Gives this process over to the worker that forked it. `load` gets the path of the user's module. */
export function hostHandlers(load: (path: string) => Promise<Hosted>): void {
  followWorker();
  // The worker signals the whole group, for what handlers have started. Handlers get an abort.
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => undefined);
  process.on('disconnect', exit);
  load(process.argv[2] ?? '').then(serve, (error: unknown) => {
    console.error(messageOf(error));
    send({ cronledger: 'failed', error: messageOf(error) });
    process.exit(1);
  });
}

function serve({ handlers, close }: Hosted): void {
  const ownChildren = countChildren();
  let latest: Stop | undefined;
  const attempt = async (grant: Grant): Promise<void> => {
    const stop = (latest = new Stop());
    const report = await run(handlers, grant, stop);
    // A child that has just exited is counted until the event loop has closed its handle.
    if (countChildren() > ownChildren) await sleep(1);
    // Work that was told to stop has not succeeded, however quietly it returns.
    const { cause } = stop;
    send({
      cronledger: 'report',
      call: callOf(grant),
      report: cause ? { cause } : report,
      leftovers: countChildren() > ownChildren,
    });
  };
  process.on('message', (message: ToHost) => {
    if ('run' in message) void attempt(message.run);
    else if ('stop' in message) latest?.order(message.stop);
    else if ('answer' in message) asked.get(message.answer)?.(message);
    else void close?.().then(exit, exit);
  });
  send({ cronledger: 'ready', jobs: [...handlers.keys()], closes: close !== undefined });
}

async function run(handlers: Map<string, Handler>, grant: Grant, stop: Stop): Promise<Report> {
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
      enterStep: (name) => send({ cronledger: 'step', call, name }),
      ask: (...request) => ask(call, request) as never,
    });
  const report = await (grant.trace === undefined ? handle() : withinTrace(grant.trace, handle));
  for (const cancel of timers) cancel();
  // Not left to the SDK's own timer, as an idle process may be killed at any moment.
  if (grant.trace !== undefined) flushed = flushSpans();
  return report;
}

function ask(call: string, request: Parameters<AskWorker>): Promise<unknown> {
  const number = ++lastAsked;
  return new Promise((resolve, reject) => {
    asked.set(number, ({ output, error }) => {
      asked.delete(number);
      if (error === undefined) resolve(output);
      else reject(new Error(error));
    });
    send({ cronledger: 'ask', call, number, request });
  });
}

function exit(): void {
  if (!flushed) process.exit();
  void Promise.race([flushed, sleep(SECOND)]).then(() => process.exit());
}

function countChildren(): number {
  return process.getActiveResourcesInfo().filter((kind) => kind === 'ProcessWrap').length;
}

function send(message: FromHost): void {
  if (process.connected) process.send?.(message);
}
