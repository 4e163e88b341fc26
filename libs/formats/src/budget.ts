import { getHeapStatistics } from 'node:v8';

/** The bytes of heap that each thing takes up while files are read and checked, at the worst. */
export const COSTS = {
  /** A key, a value or a mark of YAML, which the parser holds twice over. */
  token: 500,
  blank: 150,
  collection: 450,
  /** What an entry gives back once its list or map is closed. */
  spareRoom: 400,
  document: 2000,
  line: 150,
  /** In a definition that was translated or that an alias repeats. */
  value: 350,
  /** A payload is only copied, whereas the rest of a definition is checked and compiled. */
  payloadValue: 24,
  payloadKey: 48,
  payloadCollection: 128,
  character: 4,
  /** The parser joins text in double quotes one character at a time, and each join is kept. */
  quotedCharacter: 32,
};

const MEGABYTE = 2 ** 20;

// The heap's limit includes the space for new objects, in which nothing lasts.
const YOUNG_BYTES = (Number.parseInt(process.versions.node) < 23 ? 48 : 192) * MEGABYTE;

// The program needs the rest.
const SHARE_OF_HEAP = 0.82;

/** Ends all reading at once, whereas reading goes on after an InputError. */
export class OverBudget extends Error {
  constructor(
    readonly file: string,
    heapBytes: number,
  ) {
    super(
      `this is too large: what the files hold and expand to passes the limit for a heap of ` +
        `${Math.round(heapBytes / MEGABYTE)} MB; read fewer at once, or raise Node's --max-old-space-size`,
    );
  }
}

/**
 * The memory that the files of one command may take. Node aborts when its heap is full, so the need
 * is estimated ahead, from counts. The same files and heap size always get the same answer.
 */
export class Budget {
  readonly #heapBytes = Math.max(getHeapStatistics().heap_size_limit - YOUNG_BYTES, 32 * MEGABYTE);
  #spent = 0;

  spend(bytes: number, file: string): void {
    if (!this.holds(bytes)) throw new OverBudget(file, this.#heapBytes);
    this.#spent += bytes;
  }

  holds(bytes: number): boolean {
    return this.#spent + bytes <= this.#heapBytes * SHARE_OF_HEAP;
  }
}

export type Spend = (bytes: number) => void;

export function costOfText(text: string): number {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
  return lines * COSTS.line + text.length * COSTS.character;
}

/** Salt's `args` and `kwargs` become a payload too. */
export function holdsPayload(key: unknown): boolean {
  return key === 'payload' || key === 'args' || key === 'kwargs';
}

export function costOfValue(value: unknown, inPayload = false): number {
  const own = inPayload ? COSTS.payloadValue : COSTS.value;
  if (typeof value === 'string') return own + value.length * COSTS.character;
  if (typeof value !== 'object' || value === null) return own;
  const costOfKey = (key: string): number =>
    Array.isArray(value) ? 0 : key.length * COSTS.character + (inPayload ? COSTS.payloadKey : 0);
  return Object.entries(value).reduce(
    (sum, [key, inner]) =>
      sum + costOfKey(key) + costOfValue(inner, inPayload || holdsPayload(key)),
    inPayload ? COSTS.payloadCollection : COSTS.value,
  );
}
