import type { Run, Step } from '#core';
import { readChildIds, readRuns, readSteps, type Store, toStep } from '#redis';
import { noSuchRun } from './retry.js';

/** A child, with the step that made it. */
export interface Child
  extends
    Pick<
      Run,
      'id' | 'job' | 'state' | 'reason' | 'dueAt' | 'startedAt' | 'finishedAt' | 'retriedBy'
    >,
    Pick<Step, 'completion'> {
  step: string;
}

const MAX_CHILDREN = 50;

/** In the order of the steps and their lists, leaving out those that history no longer holds. */
export async function firstChildren(store: Store, parent: string): Promise<Child[]> {
  const steps = await readSteps(store, parent);
  if (!steps) throw noSuchRun(parent);
  const children: Child[] = [];
  let left = MAX_CHILDREN;
  for (const stored of steps) {
    const count = Math.min(stored.count ?? 0, left);
    if (count === 0) continue;
    left -= count;
    const { name: step, completion } = toStep(stored);
    const ids = await readChildIds(store, { parent, step: stored.id }, count);
    for (const run of await readRuns(store, [...new Set(ids)])) {
      const { id, job, state, reason, dueAt, startedAt, finishedAt, retriedBy } = run;
      children.push({
        id,
        job,
        state,
        reason,
        dueAt,
        startedAt,
        finishedAt,
        retriedBy,
        step,
        completion,
      });
    }
  }
  return children;
}
