import { DateTime } from 'luxon';
import { z } from 'zod';
import { collect, is, loadZone, plural, quote, within } from '#core';
import type { StoredEdit } from '#redis';

export const explainOptions = is.strict({ timeZone: z.optional(is.text) });

/** Writes times as the schedule's owner thinks of them, unless the reader asks for another zone. */
export class Formatter {
  readonly zone: string;
  /** The zone that the reader asked for, if any. */
  readonly asked: string | undefined;

  /** UTC stands in for a zone that this host cannot load. */
  constructor(zone = 'UTC', asked?: string) {
    this.zone = collect([], [], () => loadZone(zone).name) ?? 'UTC';
    this.asked = asked === undefined ? undefined : within(['timeZone'], () => loadZone(asked).name);
  }

  time(at: number | string | null): string {
    const zone = this.asked ?? this.zone;
    const local = DateTime.fromMillis(new Date(at ?? 0).getTime(), {
      zone,
      locale: 'en',
    });
    return `${local.toFormat('ccc yyyy-MM-dd HH:mm:ss')} ${zone === 'UTC' ? 'UTC' : local.toFormat('ZZ')}`;
  }

  /** As in "paused by ops@host at …". */
  attribution(edit: StoredEdit): string {
    return `${edit.action}${edit.by ? ` by ${edit.by}` : ''} at ${this.time(edit.at)}${edit.note ? `, with the note ${quote(edit.note)}` : ''}`;
  }

  /** What an edit did, without its time or its author. */
  edit({ action, fields = [], note, tick = 0, until, run = '', count = 0 }: StoredEdit): string {
    const sentences: Record<typeof action, () => string> = {
      created: () => 'Created',
      edited: () => `Changed ${fields.join(', ')}`,
      adopted: () => 'Given to another owner',
      removed: () => 'Removed',
      paused: () => `Paused${until ? ` until ${this.time(until)}` : ''}${note ? `: ${note}` : ''}`,
      resumed: () => 'Resumed',
      skipped: () => `Skipped the tick of ${this.time(tick)}`,
      unskipped: () => `Undid the skip of the tick of ${this.time(tick)}`,
      postponed: () => `Postponed the tick of ${this.time(tick)} to ${this.time(until ?? 0)}`,
      triggered: () => `Triggered ${run}`,
      cancelled: () => `Cancelled ${run || plural(count, 'run')}`,
      retried: () => `Retried ${run || plural(count, 'run')}`,
      rewound: () => "Restarted from the present, as Redis's clock had been ahead",
      backfilled: () => `Backfilled ${plural(count, 'tick')}`,
    };
    return sentences[action]();
  }
}
