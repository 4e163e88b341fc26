import type { Readable } from 'node:stream';
import type { RunLog } from '../handler.js';

const MAX_LOGGED = 256 * 1024;
const MAX_LINE = 8 * 1024;
const MAX_TAIL = 2 * 1024;

/** Logs a command's output line by line, with secrets hidden, in bounded memory. */
export class Output {
  readonly #secrets: string[];
  #logged = 0;
  #tail = '';

  constructor(
    private readonly log: RunLog,
    secrets: string[],
  ) {
    // Line by line, as that is how a key in PEM form would be printed.
    this.#secrets = secrets
      .flatMap((secret) => secret.split(/\r?\n/))
      .filter((secret) => secret.trim() !== '')
      .sort((a, b) => b.length - a.length);
  }

  /** The end of standard error, which usually says why a command failed. */
  get tail(): string {
    return this.#tail.trim();
  }

  follow(stream: Readable, name: 'stdout' | 'stderr'): void {
    // A line is held back until it is whole, or so long that a secret across the cut is in hand.
    const held = MAX_LINE + (this.#secrets[0]?.length ?? 0);
    let partial = '';
    stream.setEncoding('utf8').on('data', (chunk: string) => {
      if (name === 'stdout' && this.#logged > MAX_LOGGED) return;
      const lines = (partial + chunk).split('\n');
      partial = lines.pop()?.slice(0, held) ?? '';
      for (const line of lines) this.#line(line.slice(0, held), name);
    });
    stream.on('close', () => {
      if (partial !== '') this.#line(partial, name);
    });
  }

  #line(raw: string, stream: 'stdout' | 'stderr'): void {
    const line = this.#secrets
      .reduce((text, secret) => text.replaceAll(secret, '*'.repeat(secret.length)), raw)
      .slice(0, MAX_LINE)
      .trimEnd();
    if (stream === 'stderr') this.#tail = `${this.#tail}\n${line}`.slice(-MAX_TAIL);
    if (this.#logged > MAX_LOGGED) return;
    // Short lines cost a log record each, so they count for more than their length.
    this.#logged += line.length + 100;
    this.log(line, { stream });
    if (this.#logged > MAX_LOGGED) this.log.warn('further output is not logged');
  }
}
