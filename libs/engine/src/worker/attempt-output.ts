import type { Logger, LogLine, StopCause } from '#core';
import type { Grant, OutputUpdate, Report, StoredLine } from '#redis';
import type { Call, LogLevel } from '../executors/executor.js';
import { STOP_MESSAGES } from '../executors/stop.js';
import { type LineSink, MAX_LINE, type Stream } from '../processes/output.js';
import { identityOf, withoutClashes } from './log-fields.js';

const KEPT_BYTES = 64 * 1024;
const MAX_LOGGED = 256 * 1024;

// What a line costs in Redis or a log beyond its text, so that many short ones count too.
const LINE_OVERHEAD = 64;

/** An attempt's output: the start of it goes to the worker's log, and the end to the ledger. */
export class AttemptOutput implements LineSink {
  readonly #kept: { line: StoredLine; bytes: number }[] = [];
  #bytes = 0;
  #lastNumber = 0;
  #stored = 0;
  #logged = 0;

  constructor(
    private readonly logger: Logger,
    private readonly grant: Grant,
  ) {}

  /** What Redis does not have yet. */
  get update(): OutputUpdate | undefined {
    const lines = this.#kept
      .filter(({ line: [number] }) => number > this.#stored)
      .map(({ line }) => ({ number: line[0], json: JSON.stringify(line) }));
    return lines.length > 0 ? { lines, keepFrom: this.#kept[0]?.line[0] ?? 0 } : undefined;
  }

  stored(update: OutputUpdate | undefined): void {
    this.#stored = update?.lines.at(-1)?.number ?? this.#stored;
  }

  readonly log: Call['log'] = (level, message, fields) => {
    const text = fields ? `${message} ${JSON.stringify(fields)}`.trimStart() : message;
    this.#keep(level, text);
    this.#pass(level, message, fields && withoutClashes(fields, this.logger), text.length);
  };

  /** However much the work itself has logged. */
  logStop(cause: StopCause): void {
    const message = `stopping: ${STOP_MESSAGES[cause]}`;
    this.#keep('warn', message);
    this.logger.warn(identityOf(this.grant), message);
  }

  logFailure({ cause, error }: Report): void {
    if (cause === 'Suspended') this.logger.debug(identityOf(this.grant), 'suspended');
    else if (cause === 'RetryAfter')
      this.logger.info({ ...identityOf(this.grant), detail: error }, 'coming back later');
    else this.logger.warn({ ...identityOf(this.grant), cause, error }, 'attempt failed');
  }

  line(stream: Stream, text: string): void {
    this.#keep(stream, text);
    this.#pass('info', text, { stream }, text.length);
  }

  gap(): void {
    this.#lastNumber++;
  }

  #pass(level: LogLevel, message: string, fields: object | undefined, length: number): void {
    if (this.#logged > MAX_LOGGED) return;
    const subject = { run: this.grant.id, attempt: this.grant.attempt };
    this.logger[level]({ ...fields, ...subject }, message);
    this.#logged += length + LINE_OVERHEAD;
    if (this.#logged > MAX_LOGGED) this.logger.warn(subject, 'further output is not logged');
  }

  #keep(source: LogLine['source'], whole: string): void {
    const text = whole.slice(0, MAX_LINE);
    const bytes = Buffer.byteLength(JSON.stringify(text)) + LINE_OVERHEAD;
    this.#kept.push({ line: [++this.#lastNumber, Date.now(), source, text], bytes });
    this.#bytes += bytes;
    while (this.#bytes > KEPT_BYTES) this.#bytes -= this.#kept.shift()?.bytes ?? 0;
  }
}
