import { toIso } from '#core';
import type { EditAction, Store, StoredEdit } from '#redis';
import { noSuchSchedule } from '../schedules/find.js';
import { readHistory } from './history.js';

/** One thing that was done to a schedule. */
export interface Edit {
  /** When it was done. */
  at: string;
  /** What kind of change it was. */
  action: EditAction;
  /** The user and host of the process that did it. */
  by: string | null;
  /** What it did, in words. */
  summary: string;
  /** The run that it made or acted on. */
  run: string | null;
}

/** The latest 100, newest first. */
export async function editsOf(store: Store, name: string, timeZone?: string): Promise<Edit[]> {
  const { edits, stored, spans, formatter } = await readHistory(store, name, timeZone);
  if (!stored && edits.length === 0) throw await noSuchSchedule(store, name);
  // A first creation has no entry; the oldest definition on record has its time.
  const first = spans[0]?.version.createdAt;
  const noted =
    edits.findLast(({ action }) => action === 'created' || action === 'removed')?.action ===
    'created';
  const creation: StoredEdit[] =
    first === undefined || noted ? [] : [{ action: 'created', at: first }];
  return [...edits, ...creation].map((edit) => ({
    at: toIso(edit.at),
    action: edit.action,
    by: edit.by ?? null,
    summary: formatter.edit(edit),
    run: edit.run ?? null,
  }));
}
