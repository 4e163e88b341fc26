import { z } from 'zod';
import {
  type CalendarInput,
  CronledgerError,
  describeProblem,
  hasLabels,
  InputError,
  invalid,
  is,
  labels,
  loadZone,
  noticesOfSets,
  type OneOffInput,
  parseSet,
  type Problem,
  quote,
  type ScheduleInput,
  scheduleTemplate,
  suggest,
  type WindowInput,
} from '#core';
import { readSchedules, type Store, type StoredSchedule, triggerRun } from '#redis';
import { apply } from './apply.js';
import { backfill, type BackfillOptions, type BackfillTick } from './backfill.js';
import { removal } from './changes.js';
import { batches, commit, type Decide, survey } from './commit.js';
import {
  type Move,
  type Moved,
  pausing,
  postponing,
  readTime,
  resuming,
  skipping,
  type Time,
} from './moves.js';
import type { Applied, ApplyMode, OwnedSet } from './request.js';
import { type ScheduleStatus, statusOf } from './status.js';

export interface ApplyOptions extends Omit<ApplyMode, 'startAt'> {
  /** Nothing fires before this, start runs included, and later applies keep it. Text without an offset is in UTC. */
  startAt?: Time;
  /** Who holds these definitions. `default` by default. */
  owner?: string;
  /** One-off jobs. Each runs once, however often it is applied, until it is removed. */
  jobs?: Record<string, OneOffInput>;
  calendars?: Record<string, CalendarInput>;
  windows?: Record<string, WindowInput>;
}

export interface ApplyResult extends Applied {
  /** What is valid but probably not what was meant. */
  notices: string[];
}

export interface ScheduleQuery {
  /** Only schedules with all of these labels. */
  labels?: Record<string, string>;
  /** 100 by default. */
  limit?: number;
  /** The last name of the previous page. */
  after?: string;
}

/** One schedule by name, or all that have these labels. No labels means all schedules. */
export type Selection = string | { labels: Record<string, string> };

export const DEFAULT_OWNER = 'default';

const PAGE = 500;

const time = z.union([is.date, is.text], is.expected('a date and time'));

const applyOptions = is.strict({
  startAt: z.optional(time.transform((given) => readTime('startAt', given, loadZone('UTC')))),
  owner: z.optional(is.text.min(1, is.expected('a name'))),
  jobs: z.optional(z.unknown()),
  calendars: z.optional(z.unknown()),
  windows: z.optional(z.unknown()),
  prune: z.optional(is.flag),
  adopt: z.optional(is.flag),
  dryRun: z.optional(is.flag),
});

const scheduleQuery = is.strict({
  labels: z.optional(labels),
  limit: z.optional(is.wholeNumber(1, 1_000_000)),
  after: z.optional(is.text),
});

const selection = z.union([is.name, is.strict({ labels })], is.expected('a name, or { labels }'));
const note = is.text.max(1000, 'a note has at most 1000 characters');
const pauseOptions = is.strict({
  note: z.optional(note),
  until: z.optional(time),
  for: z.optional(is.positiveDuration),
});
const skipOptions = is.strict({ tick: z.optional(time) });
const postponeOptions = is.strict({
  tick: z.optional(time),
  to: z.optional(time),
  by: z.optional(is.positiveDuration),
});
const backfillOptions = is.strict({
  from: time,
  to: time,
  force: z.optional(is.flag),
  dryRun: z.optional(is.flag),
});

export class Schedules {
  readonly #store: Store;

  /** @internal */
  constructor(store: Store) {
    this.#store = store;
  }

  /** Creates and edits schedules by name. Unchanged ones are untouched; bad input applies nothing. */
  async apply(
    schedules: Record<string, ScheduleInput>,
    options: ApplyOptions = {},
  ): Promise<ApplyResult> {
    const {
      owner = DEFAULT_OWNER,
      jobs,
      calendars,
      windows,
      ...mode
    } = is.parse(applyOptions, options);
    const problems: Problem[] = [];
    const set = parseSet({ schedules, jobs, calendars, windows }, problems);
    if (problems.length > 0) throw new InputError(problems);
    const applied = await this.applyChecked([{ owner, ...set }], mode);
    return { ...applied, notices: noticesOfSets([set], Date.now()).notices.map(describeProblem) };
  }

  /** @internal */
  applyChecked(sets: OwnedSet[], mode: ApplyMode): Promise<Applied> {
    return apply(this.#store, { sets, ...mode });
  }

  async get(name: string): Promise<ScheduleStatus | null> {
    const { now, result } = await readSchedules(this.#store, { names: [is.parse(is.name, name)] });
    return result[0] ? statusOf(result[0], now) : null;
  }

  /** In the order of their names. */
  async list(query: ScheduleQuery = {}): Promise<ScheduleStatus[]> {
    const { now, schedules } = await this.#find({
      limit: 100,
      ...is.defined(is.parse(scheduleQuery, query)),
    });
    return schedules.map((stored) => statusOf(stored, now));
  }

  /** Makes an extra run now, even of a suspended schedule. Its `concurrencyPolicy` applies. */
  async trigger(name: string): Promise<{ id: string }> {
    for (;;) {
      const [stored] = (await this.#select(is.parse(is.name, name))).schedules;
      const id =
        stored && (await triggerRun(this.#store, stored, scheduleTemplate(stored.definition)));
      if (id) return { id };
    }
  }

  /** Skips ticks as `Suspended` until `resume`, or until the end given. It outlasts any apply. */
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
    return this.#move(which, resuming);
  }

  /** Skips one future tick: the one given, or else the next. */
  async skip(which: Selection, options: { tick?: Time } = {}): Promise<Moved[]> {
    return this.#move(which, skipping(is.parse(skipOptions, options).tick));
  }

  /** Runs one future tick later. It keeps its id and `scheduledAt`. */
  async postpone(
    which: Selection,
    options: { tick?: Time; to?: Time; by?: string | number },
  ): Promise<Moved[]> {
    const { tick, to, by } = is.parse(postponeOptions, options);
    if ((to === undefined) === (by === undefined)) throw invalid('give one of "to" and "by"');
    return this.#move(which, postponing(tick, { to, byMs: by }));
  }

  /** Makes runs, oldest first, for the past ticks in a range whose work has not been done. */
  async backfill(which: Selection, options: BackfillOptions): Promise<BackfillTick[]> {
    const checked = is.parse(backfillOptions, options);
    const { now, schedules } = await this.#select(which);
    return backfill(this.#store, schedules, now, checked);
  }

  /**
   * Takes back staged ticks and cancels waiting runs. An attempt under way goes on, and history
   * stays. Resolves to whether there was such a schedule.
   */
  async remove(name: string): Promise<boolean> {
    const decide: Decide = (_name, stored, now) => stored && removal(stored, now);
    return (await commit(this.#store, [is.parse(is.name, name)], decide)).length > 0;
  }

  /** @internal */
  async notFound(name: string): Promise<CronledgerError> {
    const known = (await this.#find({ limit: PAGE })).schedules.map((stored) => stored.name);
    const fix = suggest(name, known, '"cronledger schedules" lists them');
    return new CronledgerError('NotFound', `no schedule is named ${quote(name)}; ${fix}`);
  }

  async #move(which: Selection, move: Move): Promise<Moved[]> {
    const names = (await this.#select(which)).schedules.map(({ name }) => name);
    const moves = new Map<string, Moved>();
    const decide: Decide = (name, stored, now) => {
      const made = stored && move(stored, now);
      if (made) moves.set(name, made.moved);
      return made?.change;
    };
    // Each batch is checked before it is written; these must be checked before the first is.
    for (const batch of batches(names).slice(1)) await survey(this.#store, batch, decide);
    return (await commit(this.#store, names, decide)).flatMap(({ name }) => moves.get(name) ?? []);
  }

  async #select(given: Selection): Promise<{ now: number; schedules: StoredSchedule[] }> {
    const which = is.parse(selection, given);
    if (typeof which !== 'string') {
      const { now, schedules } = await this.#find({ ...which, limit: Infinity });
      return { now, schedules: schedules.filter(({ definition }) => !definition.oneOff) };
    }
    const { now, result } = await readSchedules(this.#store, { names: [which] });
    if (result.length === 0) throw await this.notFound(which);
    return { now, schedules: result };
  }

  async #find(
    query: ScheduleQuery & { limit: number },
  ): Promise<{ now: number; schedules: StoredSchedule[] }> {
    const schedules: StoredSchedule[] = [];
    for (let { after } = query; ;) {
      const { now, result } = await readSchedules(this.#store, { limit: PAGE, after });
      schedules.push(
        ...result.filter(({ definition }) => hasLabels(definition.labels, query.labels)),
      );
      after = result[PAGE - 1]?.name;
      if (after === undefined || schedules.length >= query.limit)
        return { now, schedules: schedules.slice(0, query.limit) };
    }
  }
}
