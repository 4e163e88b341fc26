import type { DefinitionSet, FieldPath, Problem } from '#core';

/** What a reader makes of one document. Paths are those of the native file. */
export interface Reading extends DefinitionSet {
  problems: Problem[];
  lineOf: (path: FieldPath) => number;
}
