import { quote, type Secret } from '#core';
import type { Address } from '#redis';

const WITHHELD = new Set(['CRONLEDGER_TOKEN', 'CRONLEDGER_READ_TOKEN', 'CRONLEDGER_ALERT_WEBHOOK']);

/** What one attempt may read of the worker's environment, and what it has read. */
export class Secrets {
  readonly #pieces: string[] = [];

  constructor(private readonly redis: Address) {}

  /** The worker's environment without its own credentials. */
  get environment(): Map<string, string | undefined> {
    return new Map(
      Object.entries(process.env).filter(
        ([name]) => name !== 'REDIS_URL' && !this.#isWithheld(name),
      ),
    );
  }

  resolve(what: string, given: string | Secret): string {
    if (typeof given === 'string') return given;
    const { fromEnv } = given;
    const secret = Object.hasOwn(process.env, fromEnv) ? process.env[fromEnv] : undefined;
    if (secret === undefined || this.#isWithheld(fromEnv)) {
      const why =
        secret === undefined
          ? "is not set in the worker's environment"
          : "holds the worker's own credentials, which are never passed on";
      throw new Error(`${what} refers to ${quote(fromEnv)}, which ${why}`);
    }
    // Line by line, as a key in PEM form is printed; and a token without its "Bearer".
    const pieces = secret.replace(/^(?:Bearer|Basic) +/i, '').split(/\r?\n/);
    pieces.push(...secretPartsOf(secret));
    this.#pieces.push(...pieces.filter((piece) => piece.trim() !== ''));
    this.#pieces.sort((a, b) => b.length - a.length);
    return secret;
  }

  readonly mask = (text: string): string =>
    this.#pieces.reduce(
      (masked, piece) => masked.replaceAll(piece, '*'.repeat(piece.length)),
      text,
    );

  #isWithheld(name: string): boolean {
    return WITHHELD.has(name) || this.redis.isRevealedBy(process.env[name] ?? '');
  }
}

/** A server's error echoes the path, not the whole URL. Short parts would mask ordinary words. */
function secretPartsOf(secret: string): string[] {
  if (!URL.canParse(secret)) return [];
  const { password, pathname, search } = new URL(secret);
  return [password, ...(pathname + search).split(/[/?&=]/).filter((part) => part.length >= 8)];
}
