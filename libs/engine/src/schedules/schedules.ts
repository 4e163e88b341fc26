import { z } from 'zod';
import {
  collect,
  describeProblem,
  hasLabels,
  InputError,
  is,
  labels,
  noticesFor,
  parseSchedule,
  type Problem,
  type Schedule,
  type ScheduleInput,
  toIso,
  under,
} from '#core';
import { readSchedules, type Store, type StoredSchedule, timeOrNull } from '#redis';
import { type Applied, apply, type ApplyMode, remove } from './apply.js';
import { ruleOf } from './rule.js';

export interface ApplyOptions extends ApplyMode {
  /** Who holds these schedules. `default` by default. */
  owner?: string;
}

export interface ApplyResult extends Applied {
  /** What is valid but probably not what was meant. */
  notices: string[];
}

export interface ScheduleStatus {
  name: string;
  owner: string;
  definition: Schedule;
  createdAt: string;
  updatedAt: string;
  /** The next tick that would run. */
  next: string | null;
  lastSuccessfulScheduledAt: string | null;
  /** Why the producer cannot work on it, such as a zone that it cannot load. */
  halted: string | null;
}

export interface ScheduleQuery {
  /** Only schedules with all of these labels. */
  labels?: Record<string, string>;
  /** 100 by default. */
  limit?: number;
  /** The last name of the previous page. */
  after?: string;
}

export const DEFAULT_OWNER = 'default';

const PAGE = 500;

const applyOptions = is.strict({
  owner: z.optional(is.text.min(1, is.expected('a name'))),
  prune: z.optional(is.flag),
  adopt: z.optional(is.flag),
  dryRun: z.optional(is.flag),
});

const scheduleQuery = is.strict({
  labels: z.optional(labels),
  limit: z.optional(is.wholeNumber(1, 1_000_000)),
  after: z.optional(is.text),
});

const scheduleMap = is.entries('a map of schedule names to schedules');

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
    const { owner = DEFAULT_OWNER, ...mode } = is.parse(applyOptions, options);
    const checked = new Map<string, Schedule>();
    const problems: Problem[] = [];
    const notices: Problem[] = [];
    for (const [name, input] of is.parse(scheduleMap, schedules)) {
      const path = ['schedules', name];
      const schedule = collect(problems, path, () => parseSchedule(name, input));
      if (!schedule) continue;
      checked.set(name, schedule);
      notices.push(...under(path, noticesFor(name, schedule, Date.now())));
    }
    if (problems.length > 0) throw new InputError(problems);
    const applied = await this.applyChecked([{ owner, schedules: checked }], mode);
    return { ...applied, notices: notices.map(describeProblem) };
  }

  /**
   * Applies the sets as one, so a schedule may move between their owners.
   * @internal
   */
  applyChecked(
    sets: { owner: string; schedules: Map<string, Schedule> }[],
    mode: ApplyMode,
  ): Promise<Applied> {
    const declared = sets.flatMap(({ owner, schedules }) =>
      [...schedules].map(([name, schedule]) => [name, { owner, schedule }] as const),
    );
    const owners = [...new Set(sets.map(({ owner }) => owner))];
    return apply(this.#store, new Map(declared), owners, mode);
  }

  async get(name: string): Promise<ScheduleStatus | null> {
    const { now, result } = await readSchedules(this.#store, { names: [is.parse(is.name, name)] });
    return result[0] ? statusOf(result[0], now) : null;
  }

  /** In the order of their names. */
  async list(query: ScheduleQuery = {}): Promise<ScheduleStatus[]> {
    const { labels: wanted, limit = 100, after: start } = is.parse(scheduleQuery, query);
    const found: ScheduleStatus[] = [];
    let after = start;
    do {
      const { now, result } = await readSchedules(this.#store, { limit: PAGE, after });
      const matching = result.filter(({ definition }) => hasLabels(definition.labels, wanted));
      found.push(...matching.slice(0, limit - found.length).map((one) => statusOf(one, now)));
      after = result[PAGE - 1]?.name;
    } while (after !== undefined && found.length < limit);
    return found;
  }

  /**
   * Takes back staged ticks and cancels waiting ones. A started run goes on, and history stays.
   * Resolves to whether there was such a schedule.
   */
  async remove(name: string): Promise<boolean> {
    return remove(this.#store, is.parse(is.name, name));
  }
}

function statusOf(stored: StoredSchedule, now: number): ScheduleStatus {
  const { name, owner, definition, halted } = stored;
  // A host that cannot read the rule can still show the rest.
  const rule = definition.suspend || halted ? undefined : collect([], [], () => ruleOf(stored));
  return {
    name,
    owner,
    definition,
    createdAt: toIso(stored.createdAt),
    updatedAt: toIso(stored.updatedAt),
    next: timeOrNull(rule?.next(now)?.at),
    lastSuccessfulScheduledAt: timeOrNull(stored.lastSuccess),
    halted: halted ?? null,
  };
}
