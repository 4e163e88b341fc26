import type { Template } from '#core';
import { scatter } from './scatter.js';
import { listOf, type LuaList } from './scripts/lua-list.js';
import type { BulkAction, RetryRefusal, RunFilter } from './scripts/runs.js';
import type { Store } from './store.js';
import { encodeTemplate } from './template.js';

/** Cancels those of the runs that still match, and returns how many they were. */
export async function cancelRuns(
  store: Store,
  ids: string[],
  step: { filter: RunFilter; by: string },
): Promise<number> {
  const answers = await scatter(
    ids,
    (id) => store.partitionOfRun(id),
    (partition, own) =>
      answerAll(own, (rest) => partition.call('cancel-many', { ...step, ids: rest })),
  );
  return answers.filter(Boolean).length;
}

/** For each run, its retry's id or why it has none. Nothing if there is nothing to say of it. */
export function retryRuns(
  store: Store,
  ids: string[],
  step: {
    filter: RunFilter;
    /** By schedule, for skipped ticks. */
    templates: Map<string, Template>;
    action: BulkAction;
    by: string;
    force?: boolean;
    fromScratch?: boolean;
    dryRun?: boolean;
  },
): Promise<({ id: string } | { refusal: RetryRefusal } | undefined)[]> {
  const templates = Object.fromEntries(
    [...step.templates].map(([name, template]) => [name, encodeTemplate(template)]),
  );
  return scatter(
    ids,
    (id) => store.partitionOfRun(id),
    async (partition, own) => {
      const runs = own.map((of) => ({ of, id: partition.newRunId() }));
      const answers = await answerAll(runs, (rest) =>
        partition.call('retry-many', { ...step, templates, runs: rest }),
      );
      return runs.map(({ id }, index) => {
        const answer = answers[index];
        if (answer === true) return { id };
        return answer ? { refusal: answer } : undefined;
      });
    },
  );
}

/** A script that has done enough for one call answers only for the first of its items. */
async function answerAll<Item, Answer>(
  items: Item[],
  call: (rest: Item[]) => Promise<{ result: LuaList<Answer> }>,
): Promise<Answer[]> {
  const answers: Answer[] = [];
  while (answers.length < items.length)
    answers.push(...listOf((await call(items.slice(answers.length))).result));
  return answers;
}
