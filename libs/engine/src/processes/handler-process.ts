import { type ChildProcess, fork } from 'node:child_process';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf } from '#core';
import type { Report } from '#redis';
import type { Execution } from '../executors/executor.js';
import { endGroup, exitFailure, type Lifetime, lifetimeOf, outputRead } from './ending.js';
import { inheritedOptions } from './inheritance.js';
import { callOf, type FromHost, type Loaded, type ToHost } from './messages.js';
import { Output } from './output.js';
import { programPath } from './program.js';

/** The user's module, and the program that gets handlers from it. */
export interface HandlerSource {
  program: 'handler-host' | 'nest-host';
  path: string;
}

const UNKEPT = { line: (): void => undefined, gap: (): void => undefined };

/** The worker's end of one process that runs host-handlers.ts. */
export class HandlerProcess {
  /** Resolves once it has loaded the handlers, or has died trying. */
  readonly settled: Promise<unknown>;
  readonly life: Lifetime;
  /** Whether it has run an attempt, and so may hold memory from it. */
  used = false;
  loaded: Loaded | undefined;
  loadError: string | undefined;
  readonly #child: ChildProcess;
  /** What it prints while it loads belongs to no run, and is kept only to explain a failure. */
  readonly #loadOutput = new Output(UNKEPT);
  #output: Output | undefined = this.#loadOutput;
  #onMessage: ((message: FromHost) => void) | undefined;

  constructor({ program, path }: HandlerSource) {
    const child = fork(programPath(program), [path], {
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
      ...inheritedOptions(),
    });
    child.on('error', (error) =>
      this.#output?.push('stderr', Buffer.from(`${messageOf(error)}\n`)),
    );
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream]?.on('data', (bytes: Buffer) => this.#output?.push(stream, bytes));
    }
    const ready = new Promise<Loaded>((resolve) => {
      child.on('message', (message: FromHost | null) => {
        if (message?.cronledger === 'ready') resolve(message);
        else if (message?.cronledger === 'failed') this.loadError = message.error;
        else if (message?.cronledger) this.#onMessage?.(message);
      });
    }).then(async (loaded) => {
      await nextTurn();
      this.loaded = loaded;
      this.#output = undefined;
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

  /** Why a process that has ended did not load. */
  async loadFailure(): Promise<string> {
    await outputRead(this.#child, this.life);
    return (
      this.loadError ??
      exitFailure(this.#child, this.#loadOutput.end(), 'its process ended: ').error ??
      ''
    );
  }

  /** Asks it to run its shutdown hooks and exit. */
  close(): void {
    this.#send({ close: true });
  }

  /** Afterwards the process is either still usable, or gone with its whole group. */
  async run(execution: Execution): Promise<Report> {
    const { grant, stop } = execution;
    const guard = this.pid === undefined ? undefined : execution.guard(this.pid);
    const output = new Output(execution.output);
    const reported = this.#listen(execution);
    this.used = true;
    stop.onOrder((cause) => this.#send({ stop: cause }));

    await this.settled;
    if (this.loaded) this.#output = output;
    await guard?.ready;
    if (stop.cause) this.#dismiss();
    else this.#send({ run: grant });
    const { report, leftovers } = (await reported) ?? {};

    // What it printed before reporting is in the pipes by now, but may not have been read.
    await nextTurn();
    // What a failed attempt left running must not overlap its retry, or reach another run.
    const failed = !report || (report.cause !== undefined && report.cause !== 'Suspended');
    if (failed || leftovers || stop.cause) {
      this.#dismiss();
      await this.life.exited;
      if (this.pid !== undefined) await endGroup(this.pid, execution);
      await outputRead(this.#child, this.life);
    }
    guard?.release(this.usable);
    this.#output = this.#onMessage = undefined;
    if (!this.loaded) output.push('stderr', Buffer.from(this.#loadOutput.end()));
    const tail = output.end();
    return report ?? exitFailure(this.#child, tail, "the handler's process ended: ");
  }

  /** Resolves to the report, or to nothing if the process ends without one. */
  #listen({
    grant,
    log,
    progress,
    enterStep,
    ask,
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
        else if (message.cronledger === 'step') enterStep(message.name);
        else if (message.cronledger === 'ask')
          this.#answer(message.number, ask(...message.request));
        else {
          this.#child.off('exit', onExit);
          resolve(message);
        }
      };
    });
  }

  #answer(answer: number, asked: Promise<unknown>): void {
    asked.then(
      (output) => this.#send({ answer, output }),
      (error: unknown) => this.#send({ answer, error: messageOf(error) }),
    );
  }

  #send(message: ToHost): void {
    if (this.usable) this.#child.send(message, () => undefined);
  }

  #dismiss(): void {
    if (this.usable) this.#child.disconnect();
  }
}
