import { type Schedule, toIso } from '#core';
import type { StoredSchedule } from '#redis';

/**
 * The instant before which an apply lets nothing fire. A schedule keeps the one that it was given,
 * and a new one takes that of its neighbours while it is still to come: an edited crontab line has
 * a new name, and must not start before the rest.
 */
export class Cutover {
  #pending: string | undefined;

  constructor(private readonly given: number | undefined) {}

  /** To be told of each stored schedule that the apply declares or prunes. */
  note(stored: StoredSchedule | undefined, now: number): void {
    const at = stored?.definition.cutoverAt;
    if (at !== undefined && Date.parse(at) > now && at > (this.#pending ?? '')) this.#pending = at;
  }

  hold(schedule: Schedule, stored: StoredSchedule | undefined): Schedule {
    const kept = stored ? stored.definition.cutoverAt : this.#pending;
    const cutoverAt = this.given === undefined ? kept : toIso(this.given);
    return cutoverAt === undefined ? schedule : { ...schedule, cutoverAt };
  }
}
