import { type FieldPath, InputError, type Problem } from '#core';
import { costOfValue } from './budget.js';
import type { Source } from './sources.js';

export type Place = Pick<Problem, 'path' | 'line'>;

export interface ReadContext {
  now: number;
  /** For files that name no zone. */
  timeZone?: string | undefined;
}

/** What a reader makes of one part of a file: the same thing in the native file's shape. */
export interface Reading {
  source: Source;
  /** Absent if this part defines nothing. */
  document?: unknown;
  notices: Problem[];
  problems: Problem[];
  /** Where a path of the native document came from. */
  placeOf: (path: FieldPath) => Place;
}

/** A reader is given all the files of its format, as they may refer to each other. */
export type Reader = (sources: Source[], context: ReadContext) => Reading[] | Promise<Reading[]>;

/** A reading that defines nothing. */
export function remarks(source: Source, notices: Problem[], problems: Problem[] = []): Reading {
  return { source, notices, problems, placeOf: (path) => ({ path }) };
}

/** Turns a refusal into a reading of its own, so that checking goes on. */
export function orRefusal<Item>(source: Source, read: () => Item[]): (Item | Reading)[] {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return [remarks(source, [], [...error.problems])];
  }
}

/** A native definition being put together from a foreign one, with the origin of each field. */
export class Draft {
  readonly fields: Record<string, unknown> = {};
  readonly #origins = new Map<unknown, Place>();

  constructor(
    private readonly section: 'schedules' | 'jobs' | 'windows',
    readonly name: string,
    private readonly origin: Place,
  ) {}

  /** Leaves out what is undefined. */
  set(fields: Record<string, unknown>, origin = this.origin): this {
    for (const [field, value] of Object.entries(fields)) {
      if (value === undefined) continue;
      this.fields[field] = value;
      this.#origins.set(field, origin);
    }
    return this;
  }

  toReading(source: Source): Reading {
    // Variables and defaults are copied into each definition, so a small file can make large ones.
    source.spend(costOfValue(this.fields));
    const placeOf = ([, , field]: FieldPath): Place => {
      const { path, line } = this.#origins.get(field) ?? this.origin;
      return { path, line };
    };
    const document = { [this.section]: { [this.name]: this.fields } };
    return { ...remarks(source, []), document, placeOf };
  }
}
