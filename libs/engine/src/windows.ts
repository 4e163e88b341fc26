import { z } from 'zod';
import {
  CronledgerError,
  is,
  pathOfCalendarOrWindow,
  quote,
  suggest,
  type Window,
  windowState,
  type WindowState,
} from '#core';
import { foldCase, readCalendarsAndWindows, type Store, type StoredCalendarOrWindow } from '#redis';
import type { Caller } from './caller.js';
import { apply } from './schedules/apply.js';
import type { AppliedSchedules } from './schedules/applied-schedules.js';

/** The state of a window, or of a group of windows. */
export interface WindowStatus extends WindowState {
  /** The name of the window or group. */
  name: string;
}

const query = is.strict({ at: z.optional(is.date), count: z.optional(is.wholeNumber(0, 1000)) });

const listQuery = is.strict({
  ...query.shape,
  search: z.optional(is.text),
  after: z.optional(is.text),
  limit: z.optional(is.wholeNumber(1, 1000)),
});

/** The type of `ledger.windows`. */
export class Windows {
  readonly #store: Store;
  readonly #appliedSchedules: AppliedSchedules;
  readonly #caller: Caller;

  /** @internal */
  constructor(store: Store, appliedSchedules: AppliedSchedules, caller: Caller) {
    this.#store = store;
    this.#appliedSchedules = appliedSchedules;
    this.#caller = caller;
  }

  /**
   * Resolves to a window, the group of that name, or null. It answers for now, or for the time
   * `at`, with `count` spans (3 by default).
   */
  async get(
    name: string,
    options: { at?: Date; count?: number } = {},
  ): Promise<WindowStatus | null> {
    const { at, count = 3 } = is.parse(query, options);
    const which = { ids: [`window:${is.parse(is.name, name)}`], tags: [`group:${name}` as const] };
    const { now, calendarsAndWindows } = await readCalendarsAndWindows(this.#store.home, which);
    if (calendarsAndWindows.length === 0) return null;
    return { name, ...windowState(calendarsAndWindows.map(windowOf), at?.getTime() ?? now, count) };
  }

  /** @internal */
  async require(name: string): Promise<WindowStatus> {
    const status = await this.get(name);
    if (status) return status;
    const fix = suggest(
      name,
      (await this.list()).map((window) => window.name),
      '"cronledger window" lists them',
    );
    throw new CronledgerError('NotFound', `no window or group is named ${quote(name)}; ${fix}`);
  }

  /**
   * Resolves to the windows in the order of their names, each with its present or next span. It
   * gives all of them, or up to `limit` of those `after` a name that have `search` in theirs.
   */
  async list(
    options: { at?: Date; count?: number; search?: string; after?: string; limit?: number } = {},
  ): Promise<WindowStatus[]> {
    const { at, count = 1, search = '', after = '', limit } = is.parse(listQuery, options);
    const { now, calendarsAndWindows } = await readCalendarsAndWindows(this.#store.home, {
      tags: ['windows'],
    });
    return calendarsAndWindows
      .map((stored) => ({ name: pathOfCalendarOrWindow(stored.id)[1], stored }))
      .filter(({ name }) => name > after && foldCase(name).includes(foldCase(search)))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .slice(0, limit)
      .map(({ name, stored }) => ({
        name,
        ...windowState([windowOf(stored)], at?.getTime() ?? now, count),
      }));
  }

  /** Removes it with its jobs, unless a schedule uses it. Resolves to whether it was there. */
  async remove(name: string): Promise<boolean> {
    const { removed } = await apply(this.#store, {
      sets: [],
      caller: this.#caller,
      drop: [`window:${is.parse(is.name, name)}`],
    });
    this.#appliedSchedules.forget(removed);
    return removed.length > 0;
  }
}

function windowOf({ definition }: StoredCalendarOrWindow): Window {
  return definition as Window;
}
