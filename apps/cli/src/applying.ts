import { InputError } from '#core';
import type { Applied, ApplyMode, Ledger } from '#engine';
import type { ScheduleFiles } from '#formats';

export const CHANGES = ['created', 'updated', 'removed'] as const;

/** Applies the files as one set, and reports what the store refuses with its file and line. */
export async function applyFiles(
  ledger: Ledger,
  { files, locate }: ScheduleFiles,
  ownerOf: (path: string) => string,
  mode: ApplyMode,
): Promise<Applied> {
  const sets = files.map(({ path, ...set }) => ({ owner: ownerOf(path), ...set }));
  try {
    return await ledger.schedules.applyChecked(sets, mode);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(error.problems.map(locate), error.code);
  }
}

export function countChanges(applied: Applied): string {
  return [...CHANGES, 'unchanged' as const]
    .map((kind) => `${applied[kind].length} ${kind}`)
    .join(', ');
}
