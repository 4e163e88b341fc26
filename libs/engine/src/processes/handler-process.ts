import { type ChildProcess, fork } from 'node:child_process';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf } from '#core';
import type { Report } from '#redis';
import type { Execution } from '../executors/executor.js';
import { endGroup, exitFailure, type Lifetime, lifetimeOf, outputRead } from './ending.js';
import { callOf, type FromHost, type ToHost } from './messages.js';
import { Output } from './output.js';
import { programPath } from './program.js';

// The worker's own --inspect port is taken, and its --eval would run in place of the host.
const INHERITED = /^--(?!inspect|eval|print|input-type|watch)[\w-]+=|^--(enable|experimental|no)-/;

// These take the next argument. An OpenTelemetry SDK is usually loaded by one.
const PRELOAD = /^(-r|--require|--import|--loader|--experimental-loader)$/;

function isInherited(flag: string, index: number, flags: string[]): boolean {
  return INHERITED.test(flag) || PRELOAD.test(flag) || PRELOAD.test(flags[index - 1] ?? '');
}

/** The worker's end of one programs/handler-host.ts. */
export class HandlerProcess {
  /** Resolves once it has loaded the handlers, or has died trying. */
  readonly settled: Promise<unknown>;
  readonly life: Lifetime;
  /** Whether it has run an attempt, and so may hold memory from it. */
  used = false;
  readonly #child: ChildProcess;
  #output: Output | undefined;
  #onMessage: ((message: FromHost) => void) | undefined;

  constructor(module: string) {
    const child = fork(programPath('handler-host'), [module], {
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
      execArgv: process.execArgv.filter(isInherited),
    });
    child.on('error', (error) =>
      this.#output?.push('stderr', Buffer.from(`${messageOf(error)}\n`)),
    );
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream]?.on('data', (bytes: Buffer) => this.#output?.push(stream, bytes));
    }
    const ready = new Promise<void>((resolve) => {
      child.on('message', (message: FromHost | null) => {
        if (message?.cronledger === 'ready') resolve();
        else if (message?.cronledger) this.#onMessage?.(message);
      });
    });
    this.#child = child;
    this.life = lifetimeOf(child);
    this.settled = Promise.race([ready, this.life.exited]);
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  get usable(): boolean {
    return this.#child.connected;
  }

  /** Afterwards the process is either still usable, or gone with its whole group. */
  async run(execution: Execution): Promise<Report> {
    const { grant, stop } = execution;
    const guard = this.pid === undefined ? undefined : execution.guard(this.pid);
    const output = (this.#output = new Output(execution.output));
    const reported = this.#listen(execution);
    this.used = true;
    stop.onOrder((cause) => this.#send({ stop: cause }));

    await this.settled;
    await guard?.ready;
    if (stop.cause) this.#dismiss();
    else this.#send({ run: grant });
    const { report, leftovers } = (await reported) ?? {};

    // What it printed before reporting is in the pipes by now, but may not have been read.
    await nextTurn();
    // What a failed attempt left running must not overlap its retry, or reach another run.
    if (!report || report.cause || leftovers || stop.cause) {
      this.#dismiss();
      await this.life.exited;
      if (this.pid !== undefined) await endGroup(this.pid, execution);
      await outputRead(this.#child, this.life);
    }
    guard?.release();
    this.#output = this.#onMessage = undefined;
    const tail = output.end();
    return report ?? exitFailure(this.#child, tail, "the handler's process ended: ");
  }

  /** Resolves to the report, or to nothing if the process ends without one. */
  #listen({
    grant,
    log,
    progress,
  }: Execution): Promise<{ report: Report; leftovers: boolean } | undefined> {
    return new Promise((resolve) => {
      const onExit = (): void => resolve(undefined);
      if (
        this.#child.exitCode !== null ||
        this.#child.signalCode !== null ||
        this.pid === undefined
      )
        onExit();
      this.#child.once('exit', onExit);
      this.#onMessage = (message): void => {
        if (!('call' in message) || message.call !== callOf(grant)) return;
        if (message.cronledger === 'log') log(message.level, message.message, message.fields);
        else if (message.cronledger === 'progress') progress(message.json);
        else {
          this.#child.off('exit', onExit);
          resolve(message);
        }
      };
    });
  }

  #send(message: ToHost): void {
    if (this.usable) this.#child.send(message, () => undefined);
  }

  #dismiss(): void {
    if (this.usable) this.#child.disconnect();
  }
}
