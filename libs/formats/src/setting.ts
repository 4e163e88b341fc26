import { distance } from 'fastest-levenshtein';
import { collect, type FieldPath, InputError, MAX_PAYLOAD_BYTES, type Problem, quote } from '#core';
import { type Draft, orRefusal, type Place, type Reading, remarks } from './reading.js';
import type { Source } from './sources.js';
import { mentionsTemplate, UNRENDERED } from './template.js';

type LineOf = (path: FieldPath) => number;

/**
 * A value in a foreign document. It remembers which of its keys were asked for, so that a reader
 * cannot drop a setting silently: whatever it leaves unread becomes a notice.
 */
export class Setting implements Place {
  readonly #children = new Map<string | number, Setting>();
  #parent: Setting | undefined;
  #settled = false;

  constructor(
    readonly value: unknown,
    readonly path: FieldPath,
    private readonly lineOf: LineOf,
    readonly noticed: Problem[] = [],
  ) {}

  get line(): number {
    return this.lineOf(this.path);
  }

  get given(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  get isMap(): boolean {
    return typeof this.value === 'object' && this.given && !Array.isArray(this.value);
  }

  get keys(): string[] {
    if (this.given && !this.isMap) throw this.#expected('a map');
    return Object.keys(this.value ?? {});
  }

  /** The first of the spellings that is given. */
  get(key: string, ...otherSpellings: string[]): Setting {
    const spelling = otherSpellings.find((other) => !this.has(key) && this.has(other)) ?? key;
    const map = this.value as Record<string, unknown>;
    return this.#child(spelling, this.has(spelling) ? map[spelling] : undefined);
  }

  has(key: string): boolean {
    if (this.given && !this.isMap) throw this.#expected('a map');
    return this.given && Object.hasOwn(this.value as object, key);
  }

  items(): Setting[] {
    if (this.given && !Array.isArray(this.value)) throw this.#expected('a list');
    return ((this.value ?? []) as unknown[]).map((item, index) => this.#child(index, item));
  }

  text(): string | undefined {
    if (!this.given) return undefined;
    if (typeof this.value !== 'string') throw this.#expected('text');
    if (this.value.length > MAX_PAYLOAD_BYTES) throw this.refusal('a setting is at most 1 MiB');
    return this.value;
  }

  /** Text that must be there, and in which `{{ }}` could only be a template's. */
  word(): string {
    const text = this.text()?.trim();
    if (!text) throw this.missing('text');
    if (mentionsTemplate(text)) throw this.refusal(UNRENDERED);
    return text;
  }

  flag(): boolean | undefined {
    if (!this.given || typeof this.value === 'boolean') return (this.value ?? undefined) as boolean;
    const word = typeof this.value === 'string' ? this.value.trim() : '';
    if (!/^(true|yes|on|false|no|off)$/i.test(word)) throw this.#expected('true or false');
    return /^(true|yes|on)$/i.test(word);
  }

  number(): number | undefined {
    if (!this.given || typeof this.value === 'number') return (this.value ?? undefined) as number;
    if (typeof this.value !== 'string' || !/^\s*\d[\d_]*(\.\d+)?\s*$/.test(this.value))
      throw this.#expected('a number');
    return Number(this.value.replaceAll('_', ''));
  }

  notice(message: string): void {
    this.noticed.push({ path: this.path, line: this.line, message });
  }

  refusal(message: string): InputError {
    return new InputError([{ path: this.path, line: this.line, message }]);
  }

  /** The refusal of a required setting, at the first part of its path that is absent. */
  missing(what: string): InputError {
    const parent = this.#parent;
    if (parent && !parent.given) return parent.missing('a map');
    const key = String(this.path.at(-1));
    const typed = parent?.isMap && !parent.has(key) && parent.keys.find((one) => isSlip(one, key));
    return this.refusal(
      `expected ${what}, got nothing${typed ? `; is ${quote(typed)} meant for it?` : ''}`,
    );
  }

  /** Runs one of core's checks, and reports what it refuses as being here. */
  check<T>(read: () => T): T {
    const problems: Problem[] = [];
    const result = collect(problems, [], read);
    if (problems[0]) throw this.refusal(problems[0].message);
    return result as T;
  }

  /** Accounts for all that is inside, so that none of it becomes a notice. */
  settle(): this {
    this.#settled = true;
    return this;
  }

  /** Accounts for the keys that have these values, such as the defaults that a server fills in. */
  allow(values: Record<string, unknown>): void {
    for (const [key, value] of Object.entries(values)) {
      if (this.has(key) && (this.value as typeof values)[key] === value) this.get(key);
    }
  }

  /** Translates this setting on its own, so that a refusal of it leaves its neighbours checked. */
  translate(source: Source, read: (setting: Setting) => Draft[]): Reading[] {
    const own = new Setting(this.value, this.path, this.lineOf);
    return orRefusal(source, () => {
      const drafts = read(own);
      own.noticeUnread();
      return [remarks(source, own.noticed), ...drafts.map((draft) => draft.toReading(source))];
    });
  }

  #child(step: string | number, value: unknown): Setting {
    let child = this.#children.get(step);
    if (!child) {
      child = new Setting(value, [...this.path, step], this.lineOf, this.noticed);
      child.#parent = this;
      this.#children.set(step, child);
    }
    return child;
  }

  /** Makes a notice of each key inside that nobody has asked for. */
  noticeUnread(): void {
    if (this.#settled || this.#children.size === 0) return;
    const asked = [...this.#children];
    const missing = asked.flatMap(([key, { given }]) => (given ? [] : String(key)));
    for (const key of this.isMap ? this.keys : []) {
      if (this.#children.has(key)) continue;
      const unread = this.get(key);
      const meant = missing.find((known) => isSlip(key, known));
      if (meant?.toLowerCase() === key.toLowerCase())
        throw unread.refusal(`keys are case-sensitive; write "${meant}"`);
      if (isEmpty(unread.value)) continue;
      unread.notice(`this is not honoured${meant ? `; did you mean "${meant}"?` : ''}`);
    }
    for (const [, child] of asked) child.noticeUnread();
  }

  #expected(what: string): InputError {
    const templated = typeof this.value === 'string' && mentionsTemplate(this.value);
    const secret =
      typeof this.value === 'string' &&
      this.path.some((key) => /^(env|command|args)$/.test(String(key)));
    return this.refusal(
      templated ? UNRENDERED : `expected ${what}, got ${secret ? 'text' : quote(this.value)}`,
    );
  }
}

export function isSlip(typed: string, known: string): boolean {
  return (
    distance(typed.toLowerCase().slice(0, 200), known.toLowerCase()) <= (known.length > 5 ? 2 : 1)
  );
}

function isEmpty(value: unknown): boolean {
  return value === null || (typeof value === 'object' && Object.keys(value).length === 0);
}
