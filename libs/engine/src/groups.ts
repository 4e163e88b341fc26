import { z } from 'zod';
import { is, within } from '#core';
import {
  changeGroup,
  findGroups,
  type GroupLimits,
  type GroupStatus,
  listGroups,
  listPausedGroups,
  type Store,
} from '#redis';
import { noticesOfGroupLimits } from './partition-notices.js';

/** Changes to the limits of groups. What is left out stays as it is, and null removes a limit. */
export interface GroupLimitChanges {
  /** How many of a group's attempts may be under way at once, across all workers. */
  concurrency?: number | null;
  /** At most `max` of its attempts start within any `duration`, such as `1s` or a number of milliseconds. */
  rateLimit?: { max: number; duration: string | number } | null;
  /** Its runs go one at a time, in the order in which they fell due. */
  ordered?: boolean | null;
  /** How many runs it may start in one turn, from 1 to 1,000. */
  weight?: number | null;
}

/** Which page of a queue's groups to list. */
export interface GroupQuery {
  /** Lists only the groups that are paused. */
  paused?: boolean;
  /** The size of the page. 100 by default, and at most 1,000. */
  limit?: number;
  /** The last group of the previous page. */
  after?: Pick<GroupStatus, 'name' | 'waiting' | 'scheduled'>;
}

const MAX_WEIGHT = 1000;
const MAX_LISTED = 1000;

const count = is.wholeNumber(1, 2 ** 31 - 1);
const size = is.wholeNumber(0, Number.MAX_SAFE_INTEGER);

/** Those that a queue has too. */
export const limitFields = {
  concurrency: z.nullish(count),
  rateLimit: z.nullish(is.strict({ max: count, duration: is.positiveDuration })),
};

export const groupLimitChanges = is.strict({
  ...limitFields,
  ordered: z.nullish(is.flag),
  weight: z.nullish(is.wholeNumber(1, MAX_WEIGHT)),
});

const groupQuery = is.strict({
  paused: z.optional(is.flag),
  limit: z.optional(is.wholeNumber(1, MAX_LISTED)),
  after: z.optional(
    z.object({ name: is.name, waiting: size, scheduled: size }, is.expected('a group')),
  ),
});

/** The type of `ledger.groups`. A group needs no setting up, so any name may be given. */
export class Groups {
  readonly #store: Store;

  /** @internal */
  constructor(store: Store) {
    this.#store = store;
  }

  /** Resolves to one page of the groups that have unfinished runs or settings, largest backlog first. */
  async list(queue: string, query: GroupQuery = {}): Promise<GroupStatus[]> {
    checkQueue(queue);
    const { paused, limit = 100, after } = is.parse(groupQuery, query);
    return (paused ? listPausedGroups : listGroups)(this.#store, queue, limit, after);
  }

  /**
   * As `list`, but for any `limit`, and a page at a time.
   * @internal
   */
  async *scan(queue: string, query: GroupQuery & { limit: number }): AsyncGenerator<GroupStatus> {
    for (let { limit: left, after } = query; left > 0; left -= MAX_LISTED) {
      const page = await this.list(queue, { ...query, limit: Math.min(left, MAX_LISTED), after });
      yield* page;
      if (page.length < MAX_LISTED) return;
      after = page.at(-1);
    }
  }

  /** Resolves to a group, or to null if it is idle and has no settings. */
  async get(queue: string, name: string): Promise<GroupStatus | null> {
    checkNames(queue, name);
    const [group] = await findGroups(this.#store, queue, [name]);
    return group ?? null;
  }

  /**
   * Changes a group's own limits, and resolves to those now in force. Null, for one limit or for
   * all, restores the queue's.
   */
  async limits(
    queue: string,
    name: string,
    changes: GroupLimitChanges | null = {},
  ): Promise<GroupLimits & { partitions: number }> {
    checkNames(queue, name);
    const limits = changes === null ? null : is.parse(groupLimitChanges, changes);
    const group = await changeGroup(this.#store, queue, name, { limits });
    const { partitions, logger } = this.#store;
    for (const notice of noticesOfGroupLimits(partitions.length, limits))
      logger.warn({ queue, group: name }, notice);
    return { ...group.limits, partitions: partitions.length };
  }

  /** Lets none of the group's runs start. Attempts that are under way go on. */
  async pause(queue: string, name: string): Promise<GroupStatus> {
    checkNames(queue, name);
    return changeGroup(this.#store, queue, name, { paused: true });
  }

  /** Ends a pause, and any hold that a handler's `RetryAfter` has put on the group. */
  async resume(queue: string, name: string): Promise<GroupStatus> {
    checkNames(queue, name);
    return changeGroup(this.#store, queue, name, { paused: false });
  }
}

export function checkQueue(queue: string): void {
  within(['queue'], () => is.parse(is.queueName, queue));
}

function checkNames(queue: string, name: string): void {
  checkQueue(queue);
  within(['group'], () => is.parse(is.name, name));
}
