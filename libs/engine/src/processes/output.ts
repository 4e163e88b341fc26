import { StringDecoder } from 'node:string_decoder';
import { asShown } from '#core';

export type Stream = 'stdout' | 'stderr';

// A flood is not read line by line: of each interval's output, only this much of the end is.
const FLUSH_MS = 50;
const MAX_PENDING = 64 * 1024;
const MAX_LINES = 1000;

const NEWLINE = 0x0a;
export const MAX_LINE = 8 * 1024;
const MAX_TAIL = 2 * 1024;

export interface LineSink {
  line: (stream: Stream, text: string) => void;
  /** Some lines went unread. */
  gap: () => void;
}

/** Turns a process's output into lines with secrets masked, in bounded memory and time. */
export class Output {
  readonly #chunks: { stream: Stream; bytes: Buffer }[] = [];
  readonly #decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() };
  // The start of a line that has not ended; undefined when that start was dropped.
  readonly #partial: Record<Stream, string | undefined> = { stdout: '', stderr: '' };
  #pending = 0;
  #dropped = false;
  #timer: NodeJS.Timeout | undefined;
  #tail = '';

  constructor(
    private readonly sink: LineSink,
    private readonly mask: (text: string) => string = (text) => text,
  ) {}

  push(stream: Stream, bytes: Buffer): void {
    this.#chunks.push({ stream, bytes });
    this.#pending += bytes.length;
    let oldest = this.#chunks[0];
    while (oldest && this.#pending - oldest.bytes.length >= MAX_PENDING) {
      this.#pending -= oldest.bytes.length;
      this.#partial[oldest.stream] = oldest.bytes.at(-1) === NEWLINE ? '' : undefined;
      this.#dropped = true;
      this.#chunks.shift();
      oldest = this.#chunks[0];
    }
    this.#timer ??= setTimeout(() => this.#flush(), FLUSH_MS);
  }

  /** Returns the end of standard error, which usually says why a process failed. */
  end(): string {
    for (const stream of ['stdout', 'stderr'] as const) {
      this.#flush();
      if (this.#partial[stream]) this.#chunks.push({ stream, bytes: Buffer.of(NEWLINE) });
    }
    this.#flush();
    return this.#tail.trim();
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#pending = 0;
    const batches = this.#chunks.splice(0).map(({ stream, bytes }) => {
      const start = this.#partial[stream];
      const lines = `${start ?? ''}${this.#decoders[stream].write(bytes)}`.split('\n');
      // Twice what is shown is held, so that a secret across the cut can still be masked.
      const rest = lines.pop()?.slice(0, 2 * MAX_LINE);
      this.#partial[stream] = start === undefined && lines.length === 0 ? undefined : rest;
      return { stream, lines: start === undefined ? lines.slice(1) : lines };
    });

    let surplus = batches.reduce((count, { lines }) => count + lines.length, 0) - MAX_LINES;
    if (this.#dropped || surplus > 0) this.sink.gap();
    this.#dropped = false;
    for (const { stream, lines } of batches) {
      for (const line of lines.slice(Math.max(surplus, 0))) this.#emit(stream, line);
      surplus -= lines.length;
    }
  }

  #emit(stream: Stream, raw: string): void {
    const line = this.mask(raw.slice(0, 2 * MAX_LINE))
      .slice(0, MAX_LINE)
      .replace(/\r$/, '');
    // Masked again, as taking out a colour can join the parts of a secret.
    if (stream === 'stderr')
      this.#tail = `${this.#tail}\n${this.mask(asShown(line))}`.slice(-MAX_TAIL);
    this.sink.line(stream, line);
  }
}
