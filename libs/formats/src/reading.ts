import type { FieldPath, Problem, Schedule } from '#core';

export interface ScheduleInFile {
  name: string;
  schedule: Schedule;
  /** Where a field of the schedule stands in the file. */
  place: (field: FieldPath) => { path: FieldPath; line: number };
}

/** What a reader makes of one file's text. */
export interface Reading {
  schedules: ScheduleInFile[];
  problems: Problem[];
}
