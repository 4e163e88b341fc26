import { getHeapStatistics } from 'node:v8';

/** The bytes of heap that each thing takes up while files are read and checked, at the worst. */
export const COSTS = {
  /** A key, a value or a mark of YAML, which the parser holds twice over. */
  token: 500,
  blank: 150,
  collection: 450,
  document: 2000,
  line: 150,
  /** In a definition that was translated or that an alias repeats. */
  value: 350,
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
    this.#spent += bytes;
    if (this.#spent > this.#heapBytes * SHARE_OF_HEAP) throw new OverBudget(file, this.#heapBytes);
  }
}

export type Spend = (bytes: number) => void;

export function costOfText(text: string): number {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
  return lines * COSTS.line + text.length * COSTS.character;
}

export function costOfValue(value: unknown): number {
  if (typeof value === 'string') return COSTS.value + value.length * COSTS.character;
  if (typeof value !== 'object' || value === null) return COSTS.value;
  return Object.entries(value).reduce(
    (sum, [key, inner]) => sum + key.length * COSTS.character + costOfValue(inner),
    COSTS.value,
  );
}
