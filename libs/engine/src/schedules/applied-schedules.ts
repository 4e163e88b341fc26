import { messageOf } from '#core';
import type { Store } from '#redis';
import { apply } from './apply.js';
import type { OwnedSet } from './request.js';

/** What this process has applied, so that it can put it back if Redis loses the ledger. */
export class AppliedSchedules {
  readonly #sets = new Map<string, OwnedSet>();

  constructor(private readonly store: Store) {
    store.on('lost', () => void this.#restore());
  }

  remember(sets: OwnedSet[], prune: boolean | undefined): void {
    for (const { owner, schedules, calendarsAndWindows } of sets) {
      this.forget([...schedules.keys(), ...calendarsAndWindows.keys()]);
      const known = prune ? undefined : this.#sets.get(owner);
      const set = known ?? { owner, schedules: new Map(), calendarsAndWindows: new Map() };
      for (const [name, schedule] of schedules) set.schedules.set(name, schedule);
      for (const [id, calendarOrWindow] of calendarsAndWindows)
        set.calendarsAndWindows.set(id, calendarOrWindow);
      this.#sets.set(owner, set);
    }
  }

  forget(names: string[]): void {
    for (const { schedules, calendarsAndWindows } of this.#sets.values()) {
      for (const name of names) if (!schedules.delete(name)) calendarsAndWindows.delete(name);
    }
  }

  async #restore(): Promise<void> {
    if (this.#sets.size === 0) return;
    const { logger } = this.store;
    try {
      const { created } = await apply(this.store, {
        sets: [...this.#sets.values()],
        restore: true,
        adopt: true,
      });
      logger.warn(
        { restored: created.length },
        'put back the schedules that this process had applied',
      );
    } catch (error) {
      logger.error({}, `cannot put the schedules back: ${messageOf(error)}; apply them again`);
    }
  }
}
