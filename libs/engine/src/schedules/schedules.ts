import { z } from 'zod';
import {
  collect,
  CronledgerError,
  describeProblem,
  hasLabels,
  InputError,
  is,
  labels,
  noticesFor,
  type OneOffInput,
  parseSet,
  type Problem,
  quote,
  type RunReason,
  type RunState,
  type Schedule,
  type ScheduleInput,
  scheduleTemplate,
  sectionOf,
  suggest,
  toIso,
  under,
} from '#core';
import { readSchedules, type Store, type StoredSchedule, timeOrNull, triggerRun } from '#redis';
import { type Applied, apply, type ApplyMode, remove } from './apply.js';
import { ruleOf } from './rule.js';

export interface ApplyOptions extends ApplyMode {
  /** Who holds these schedules. `default` by default. */
  owner?: string;
  /** One-off jobs. Each runs once, however often it is applied, until it is removed. */
  jobs?: Record<string, OneOffInput>;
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
  /** For a one-off job: its run, and its outcome once it has one, which outlasts history. */
  oneOff: { run: string; state: RunState | null; reason: RunReason | null } | null;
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
  jobs: z.optional(z.unknown()),
  prune: z.optional(is.flag),
  adopt: z.optional(is.flag),
  dryRun: z.optional(is.flag),
});

const scheduleQuery = is.strict({
  labels: z.optional(labels),
  limit: z.optional(is.wholeNumber(1, 1_000_000)),
  after: z.optional(is.text),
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
    const { owner = DEFAULT_OWNER, jobs, ...mode } = is.parse(applyOptions, options);
    const problems: Problem[] = [];
    const checked = parseSet({ schedules, jobs }, problems);
    if (problems.length > 0) throw new InputError(problems);
    const notices = [...checked].flatMap(([name, schedule]) =>
      under([sectionOf(schedule), name], noticesFor(name, schedule, Date.now())),
    );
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

  /** Makes an extra run now, even of a suspended schedule. Its `concurrencyPolicy` applies. */
  async trigger(name: string): Promise<{ id: string }> {
    for (;;) {
      const [stored] = (await readSchedules(this.#store, { names: [is.parse(is.name, name)] }))
        .result;
      if (!stored) throw await this.notFound(name);
      const id = await triggerRun(this.#store, stored, scheduleTemplate(stored.definition));
      if (id) return { id };
    }
  }

  /** @internal */
  async notFound(name: string): Promise<CronledgerError> {
    const { result } = await readSchedules(this.#store, { limit: PAGE });
    const fix = suggest(
      name,
      result.map((known) => known.name),
      '"cronledger schedules" lists them',
    );
    return new CronledgerError('NotFound', `no schedule is named ${quote(name)}; ${fix}`);
  }

  /**
   * Takes back staged ticks and cancels waiting runs. An attempt under way goes on, and history
   * stays. Resolves to whether there was such a schedule.
   */
  async remove(name: string): Promise<boolean> {
    return remove(this.#store, is.parse(is.name, name));
  }
}

function statusOf(stored: StoredSchedule, now: number): ScheduleStatus {
  const { name, owner, definition, halted, oneOff } = stored;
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
    oneOff: definition.oneOff && oneOff ? { state: null, reason: null, ...oneOff } : null,
  };
}
