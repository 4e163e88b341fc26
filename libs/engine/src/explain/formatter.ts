import { DateTime } from 'luxon';
import { collect, loadZone, plural, quote } from '#core';
import type { StoredEdit } from '#redis';

/** Writes times as the schedule's owner thinks of them. */
export class Formatter {
  readonly zone: string;

  /** UTC stands in for a zone that this host cannot load. */
  constructor(zone = 'UTC') {
    this.zone = collect([], [], () => loadZone(zone).name) ?? 'UTC';
  }

  time(at: number | string | null): string {
    const local = DateTime.fromMillis(new Date(at ?? 0).getTime(), {
      zone: this.zone,
      locale: 'en',
    });
    return `${local.toFormat('ccc yyyy-MM-dd HH:mm:ss')} ${this.zone === 'UTC' ? 'UTC' : local.toFormat('ZZ')}`;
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
