import {
  describeProblem,
  invalid,
  is,
  type Job,
  kindOf,
  noticesOfSets,
  type ScheduleInput,
  scheduleTemplate,
  type Time,
} from '#core';
import { readSchedule, type Store, triggerRun } from '#redis';
import type { Caller } from '../caller.js';
import { type Edit, editsOf } from '../explain/edits.js';
import { explain, type Explanation } from '../explain/explain.js';
import { explainOptions } from '../explain/formatter.js';
import type { Typed } from '../typing.js';
import { connectedSchedules, type ScheduleGraph } from '../upstreams/connected.js';
import { apply } from './apply.js';
import { backfill, type BackfillOptions, type BackfillTick } from './backfill.js';
import { commit, type Decide } from './commit.js';
import { checkDefinitions } from './definitions.js';
import { find, noSuchSchedule, requireSchedule, scanPages, select } from './find.js';
import type { AppliedSchedules } from './applied-schedules.js';
import {
  type Move,
  type Moved,
  pausing,
  postponing,
  resuming,
  skipping,
  unskipping,
} from './moves.js';
import {
  applyOptions,
  type ApplyOptions,
  backfillOptions,
  pauseOptions,
  postponeOptions,
  scheduleNames,
  scheduleQuery,
  type ScheduleQuery,
  type Selection,
  skipOptions,
  upsertOptions,
} from './options.js';
import { orderForRemoval, removeSchedule } from './remove.js';
import type { Applied, ApplyMode, OwnedSet } from './request.js';
import { type ScheduleStatus, statusOf } from './status.js';
import { timeline, type TimelineQuery, type TimelineRow } from './timeline.js';

/** What an apply did, by name. Calendars and windows are `calendar:<name>` and `window:<name>`. */
export interface ApplyResult extends Applied {
  /** What is valid but probably not what was meant. */
  notices: string[];
}

export const DEFAULT_OWNER = 'default';

// Apart from `apply`'s, so that a deploy's prune never takes a tenant's schedule.
const UPSERT_OWNER = 'api';

/** The type of `ledger.schedules`. */
export class Schedules {
  readonly #store: Store;
  readonly #appliedSchedules: AppliedSchedules;
  readonly #caller: Caller;

  /** @internal */
  constructor(store: Store, appliedSchedules: AppliedSchedules, caller: Caller) {
    this.#store = store;
    this.#appliedSchedules = appliedSchedules;
    this.#caller = caller;
  }

  /** Creates and edits schedules by name. Unchanged ones are untouched; bad input applies nothing. */
  async apply<Jobs extends Record<string, unknown>>(
    schedules: { [Name in keyof Jobs]: Typed<ScheduleInput, Jobs[Name]> },
    options: ApplyOptions = {},
  ): Promise<ApplyResult> {
    const {
      owner = DEFAULT_OWNER,
      jobs,
      calendars,
      windows,
      ...mode
    } = is.parse(applyOptions, options);
    const set = await checkDefinitions({ schedules, jobs, calendars, windows });
    const applied = await this.applyChecked([{ owner, ...set }], mode);
    return {
      ...applied,
      notices: noticesOfSets([set], Date.now())
        .notices.map(describeProblem)
        .concat(applied.notices ?? []),
    };
  }

  /** @internal */
  async applyChecked(sets: OwnedSet[], mode: ApplyMode): Promise<Applied> {
    const applied = await apply(this.#store, { sets, ...mode, caller: this.#caller });
    const { length } = this.#store.partitions;
    for (const [id, calendarOrWindow] of length > 1
      ? sets.flatMap(({ calendarsAndWindows }) => [...calendarsAndWindows])
      : []) {
      if ('queueConcurrency' in calendarOrWindow)
        applied.notices = [
          ...(applied.notices ?? []),
          `${id}: queueConcurrency holds in each of the ${length} partitions`,
        ];
    }
    if (!mode.dryRun) this.#appliedSchedules.remember(sets, mode.prune);
    return applied;
  }

  /** Creates or edits one schedule, such as a tenant's. Its owner is `api`, so no `apply` prunes it. */
  async upsert<Given extends Job | string | undefined = undefined>(
    name: string,
    schedule: Typed<ScheduleInput, Given>,
    options: Pick<ApplyOptions, 'owner' | 'adopt'> = {},
  ): Promise<ScheduleStatus & { created: boolean; notices: string[] }> {
    const { owner = UPSERT_OWNER, adopt } = is.parse(upsertOptions, options);
    const set = await checkDefinitions({ schedules: { [is.parse(is.name, name)]: schedule } });
    const { created } = await apply(this.#store, {
      sets: [{ owner, ...set }],
      adopt,
      caller: this.#caller,
    });
    this.#appliedSchedules.forget([name]);
    const notices = noticesOfSets([set], Date.now()).notices.map(describeProblem);
    return { ...(await this.require(name)), created: created.length > 0, notices };
  }

  /** @internal */
  async require(name: string): Promise<ScheduleStatus> {
    const status = await this.get(name);
    if (!status) throw await noSuchSchedule(this.#store, name);
    return status;
  }

  /** Resolves to a schedule or one-off job, or to null if there is none of that name. */
  async get(name: string): Promise<ScheduleStatus | null> {
    const { now, stored } = await readSchedule(this.#store, is.parse(is.name, name));
    return stored ? statusOf(stored, now) : null;
  }

  /** Resolves to one page of schedules and one-off jobs, in the order of their names. */
  async list(query: ScheduleQuery = {}): Promise<ScheduleStatus[]> {
    const { now, schedules } = await find(this.#store, {
      limit: 100,
      ...is.defined(is.parse(scheduleQuery, query)),
    });
    return schedules.map((stored) => statusOf(stored, now));
  }

  /** What `list` gives, one at a time and with no limit, so that large payloads need not all be in memory. */
  async *scan(query: ScheduleQuery = {}): AsyncGenerator<ScheduleStatus, void> {
    for await (const { now, schedules } of scanPages(this.#store, is.parse(scheduleQuery, query)))
      yield* schedules.map((stored) => statusOf(stored, now));
  }

  /** Like `list`, with each schedule's latest runs and upcoming ticks. */
  async timeline(query: TimelineQuery = {}): Promise<TimelineRow[]> {
    const rows: TimelineRow[] = [];
    for await (const row of this.scanTimeline(query)) rows.push(row);
    return rows;
  }

  /** @internal */
  scanTimeline(query: TimelineQuery): AsyncGenerator<TimelineRow, void> {
    return timeline(this.#store, query);
  }

  /** Resolves to a schedule and those that `after` links it with, each with its latest run. */
  async graph(name: string): Promise<ScheduleGraph> {
    return connectedSchedules(this.#store, is.parse(is.name, name));
  }

  /**
   * Says why a schedule did or did not run at a time; by default, at its latest tick. Times are
   * read and written in `timeZone`, or else in the schedule's zone.
   */
  async explain(
    name: string,
    time?: Time,
    options: { timeZone?: string } = {},
  ): Promise<Explanation> {
    const { timeZone } = is.parse(explainOptions, options);
    return explain(
      this.#store,
      is.parse(is.name, name),
      is.parse(is.time.optional(), time),
      this.#caller,
      timeZone,
    );
  }

  /** The latest 100 edits and operators' actions, newest first. */
  async edits(name: string, options: { timeZone?: string } = {}): Promise<Edit[]> {
    const { timeZone } = is.parse(explainOptions, options);
    return editsOf(this.#store, is.parse(is.name, name), timeZone);
  }

  /** Makes an extra run now, even of a suspended schedule. Its `concurrencyPolicy` applies. */
  async trigger(name: string): Promise<{ id: string }> {
    for (;;) {
      const stored = await requireSchedule(this.#store, is.parse(is.name, name));
      this.#caller.check(kindOf(stored.definition));
      const template = scheduleTemplate(stored.definition);
      const id = await triggerRun(this.#store, stored, template, this.#caller.name);
      if (id) return { id };
    }
  }

  /**
   * Skips ticks as `Suspended` until `resume`, until the time `until`, or `for` a duration.
   * Applying the schedule again does not end the pause.
   */
  async pause(
    which: Selection,
    options: { note?: string; until?: Time; for?: string | number } = {},
  ): Promise<Moved[]> {
    const { for: forMs, ...given } = is.parse(pauseOptions, options);
    if (forMs !== undefined && given.until !== undefined)
      throw invalid('give "until" or "for", not both');
    return this.#move(which, pausing({ ...given, forMs }));
  }

  /** Ends a pause, and fires nothing from the past. Resolves to those that were paused. */
  async resume(which: Selection): Promise<Moved[]> {
    return this.#move(which, resuming, 'lets work run');
  }

  /** Skips one tick that is not due yet: the one given, or else the next. */
  async skip(which: Selection, options: { tick?: Time } = {}): Promise<Moved[]> {
    return this.#move(which, skipping(is.parse(skipOptions, options).tick));
  }

  /** Undoes the skip of a tick that is still to come: the one given, or else the first. */
  async unskip(which: Selection, options: { tick?: Time } = {}): Promise<Moved[]> {
    return this.#move(which, unskipping(is.parse(skipOptions, options).tick), 'lets work run');
  }

  /**
   * Runs one future tick later, at the time `to` or `by` a duration: the tick given, or else the
   * next. It keeps its id and `scheduledAt`.
   */
  async postpone(
    which: Selection,
    options: { tick?: Time; to?: Time; by?: string | number },
  ): Promise<Moved[]> {
    const { tick, to, by } = is.parse(postponeOptions, options);
    if ((to === undefined) === (by === undefined)) throw invalid('give one of "to" and "by"');
    return this.#move(which, postponing(tick, { to, byMs: by }), 'lets work run');
  }

  /**
   * Makes runs, oldest first, for the past ticks in a range whose work has not been done. It also takes
   * a list of names. The runs of a schedule with `after` wait for those of its upstreams.
   */
  async backfill(
    which: Selection | readonly string[],
    options: BackfillOptions,
  ): Promise<BackfillTick[]> {
    const checked = is.parse(backfillOptions, options);
    const each = Array.isArray(which)
      ? new Set(is.parse(scheduleNames, which))
      : [which as Selection];
    const names: string[] = [];
    for (const one of each) for (const { name } of await select(this.#store, one)) names.push(name);
    return backfill(this.#store, names, checked, this.#caller);
  }

  /**
   * Takes back staged ticks and cancels waiting runs. An attempt under way goes on, and history
   * stays. It refuses a schedule that another waits for. Resolves to whether there was such a schedule.
   */
  async remove(name: string): Promise<boolean> {
    const removed = await removeSchedule(this.#store, is.parse(is.name, name), this.#caller);
    this.#appliedSchedules.forget([name]);
    return removed;
  }

  /** @internal */
  orderForRemoval(names: string[]): Promise<string[]> {
    return orderForRemoval(this.#store, names);
  }

  async #move(which: Selection, move: Move, effect?: 'lets work run'): Promise<Moved[]> {
    const selected = await select(this.#store, which);
    const moves = new Map<string, Moved>();
    const decide: Decide = (name, stored, now) => {
      const made = stored && move(stored, now);
      if (made && effect) this.#caller.check(kindOf(stored.definition));
      if (made) moves.set(name, made.moved);
      return made?.change;
    };
    return (await commit(this.#store, selected, decide, this.#caller.name)).flatMap(
      (name) => moves.get(name) ?? [],
    );
  }
}
