import { MAX_PAYLOAD_BYTES, quote, type Secret } from '#core';
import type { Setting } from '../setting.js';

/** Text, or a variable whose value only the worker will know. If that is unset, it stays as written. */
type Piece = string | { variable: string; mayBeUnset?: true };

const INDEX = 'JOB_COMPLETION_INDEX';
// What Kubernetes gives every container for each Service in its namespace.
const OF_SERVICE = /^[A-Z\d_]+_(SERVICE_HOST|SERVICE_PORT\w*|PORT(_\d+_(TCP|UDP|SCTP)\w*)?)$/;
const SHELL_NAME = /^[A-Za-z_]\w*$/;

/**
 * A container's environment, and Kubernetes' `$(VAR)`. Known values are filled in here. If any is
 * known only at run time, the command becomes a quoted line for `sh`, so no secret is stored.
 */
export class Variables {
  /** Each variable that has a `valueFrom`, with that setting. */
  readonly fromCluster = new Map<string, Setting>();
  readonly hasEnvFrom: boolean;
  readonly #values = new Map<string, Piece[]>();
  readonly #secrets = new Map<string, Secret>();
  readonly #noticed = new Set<string>();
  #budget = MAX_PAYLOAD_BYTES;

  constructor(
    private readonly container: Setting,
    indexed: boolean,
  ) {
    this.hasEnvFrom = container.get('envFrom').settle().items().length > 0;
    for (const entry of container.get('env').items()) this.#define(entry);
    if (indexed && !this.#values.has(INDEX)) this.#values.set(INDEX, [{ variable: INDEX }]);
  }

  env(): Record<string, string | Secret> | undefined {
    const known = [...this.#values].filter(([, pieces]) => isKnown(pieces));
    const all = [
      ...this.#secrets,
      ...known.map(([name, pieces]) => [name, textOf(pieces)] as const),
    ];
    return all.length > 0 ? Object.fromEntries<string | Secret>(all) : undefined;
  }

  command(): string | string[] {
    const words = ['command', 'args']
      .flatMap((key) => this.container.get(key).items())
      .map((word) => this.#expand(word));
    const derived = [...this.#values].filter(
      ([name, pieces]) => !isKnown(pieces) && !isItself(name, pieces),
    );
    if (derived.length === 0 && words.every(isKnown)) return words.map(textOf);
    const assignments = derived.map(
      ([name, pieces]) => `${this.#shellName(name)}=${this.#quoted(pieces)}`,
    );
    return [...assignments, 'exec', ...words.map((pieces) => this.#quoted(pieces))].join(' ');
  }

  #define(entry: Setting): void {
    const name = entry.get('name').word();
    const from = entry.get('valueFrom').settle();
    const value = entry.get('value');
    this.fromCluster.delete(name);
    this.#secrets.delete(name);
    if (!from.given) this.#values.set(name, this.#expand(value));
    else if (from.get('fieldRef').get('fieldPath').text()?.includes('job-completion-index'))
      this.#values.set(name, [{ variable: INDEX }]);
    else {
      // Commands inherit the worker's environment, so an optional one needs no entry.
      const optional = from.get('secretKeyRef', 'configMapKeyRef').get('optional').flag();
      this.#values.set(name, [
        optional ? { variable: name, mayBeUnset: true } : { variable: name },
      ]);
      if (!optional) this.#secrets.set(name, { fromEnv: name });
      this.fromCluster.set(name, from);
    }
  }

  #expand(setting: Setting): Piece[] {
    const text = setting.text() ?? '';
    // A shell in the container would have found these too.
    for (const [, name = ''] of text.matchAll(/\$\{?([A-Z\d_]{1,100}_SERVICE_(?:HOST\b|PORT\w*))/g))
      if (!this.#values.has(name)) this.#notice(name, setting);
    return text.split(/(\$\$|\$\([^)]{0,253}\))/).flatMap((part, index): Piece[] => {
      if (index % 2 === 0) return [part];
      if (part === '$$') return ['$'];
      const name = part.slice(2, -1);
      const pieces = this.#values.get(name) ?? [this.#undefined(name, setting)];
      this.#spend(pieces);
      return pieces;
    });
  }

  /** A `$(NAME)` that the container's `env` does not define. */
  #undefined(name: string, setting: Setting): Piece {
    // In lower case, it is a shell's command.
    if (/^[A-Z_][A-Z\d_.-]*$/.test(name)) this.#notice(name, setting);
    return OF_SERVICE.test(name) || (this.hasEnvFrom && SHELL_NAME.test(name))
      ? { variable: name, mayBeUnset: true }
      : `$(${name})`;
  }

  #notice(name: string, setting: Setting): void {
    if (this.#noticed.has(name)) return;
    this.#noticed.add(name);
    const giver = OF_SERVICE.test(name) ? 'a Service' : this.hasEnvFrom && '"envFrom"';
    setting.notice(
      giver
        ? `Kubernetes would take ${quote(name)} from ${giver}; set it in the worker's environment`
        : `no earlier "env" entry defines ${quote(name)}, so $(${name}) stays as written`,
    );
  }

  /** Each variable can double the one before it. */
  #spend(pieces: Piece[]): void {
    for (const piece of pieces) this.#budget -= typeof piece === 'string' ? piece.length + 1 : 1;
    if (this.#budget < 0)
      throw this.container.get('env').refusal('these variables expand to more than 1 MiB');
  }

  #quoted(pieces: Piece[]): string {
    const parts = pieces
      .filter((piece) => piece !== '')
      .map((piece) => {
        if (typeof piece === 'string') return `'${piece.replaceAll("'", `'\\''`)}'`;
        const name = this.#shellName(piece.variable);
        return piece.mayBeUnset ? `"\${${name}-\\$(${name})}"` : `"\${${name}}"`;
      });
    return parts.join('') || "''";
  }

  #shellName(name: string): string {
    if (SHELL_NAME.test(name)) return name;
    const why =
      'is filled in by a shell at run time, so its name can hold only letters, digits and _';
    throw this.container.get('env').refusal(`${quote(name)} ${why}`);
  }
}

function isKnown(pieces: Piece[]): boolean {
  return pieces.every((piece) => typeof piece === 'string');
}

function isItself(name: string, [piece, ...rest]: Piece[]): boolean {
  return rest.length === 0 && typeof piece === 'object' && piece.variable === name;
}

function textOf(pieces: Piece[]): string {
  return pieces.filter((piece) => typeof piece === 'string').join('');
}
