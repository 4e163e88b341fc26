import { randomBytes } from 'node:crypto';
import { CronledgerError, is, kindOf, type Template } from '#core';
import { retryRuns, type SelectedRun, type Store } from '#redis';
import type { Caller } from '../caller.js';
import { type BulkOptions, bulkOptions, stepsOf } from './bulk.js';
import { checkQuery } from './query.js';
import {
  describeRefusal,
  type Retried,
  type RetryOptions,
  retryOptions,
  templateOf,
} from './retry.js';

/** The options of `runs.retryAll`. */
export interface RetryAllOptions extends Omit<RetryOptions, 'downstream'>, BulkOptions {}

/** What `runs.retryAll` did. */
export interface RetryReport<Id extends string | null = string> {
  /** The runs that it made. After a dry run, each `id` is null. */
  retried: Retried<Id>[];
  /** The runs that it could not retry, and why. */
  refused: { id: string; message: string }[];
}

const retryAllOptions = is.strict({ ...retryOptions.shape, ...bulkOptions.shape });

export async function* retryInSteps(
  store: Store,
  query: unknown,
  given: unknown,
  caller: Caller,
): AsyncGenerator<RetryReport<string | null>, void> {
  const { force, fromScratch, dryRun, ...options } = is.parse(retryAllOptions, given);
  const checked = checkQuery(query);
  const filter = { state: 'failed' as const, ...checked.filter };
  const actionId = randomBytes(9).toString('base64url');

  for await (const { runs, beganAt } of stepsOf(store, { ...checked, filter }, options)) {
    const report: RetryReport<string | null> = { retried: [], refused: [] };
    const templates = await templatesFor(store, runs);
    const ids: string[] = [];
    for (const run of runs) {
      const message = objectionTo(run, templates, force, caller);
      if (message === undefined) ids.push(run.id);
      else report.refused.push({ id: run.id, message });
    }
    const action = { id: actionId, beganAt };
    const answers = await retryRuns(store, ids, {
      filter,
      templates,
      action,
      force,
      fromScratch,
      dryRun,
      by: caller.name,
    });
    for (const [index, id] of ids.entries()) {
      const answer = answers[index];
      if (!answer) continue;
      if ('id' in answer) report.retried.push({ id: dryRun ? null : answer.id, retryOf: id });
      else report.refused.push({ id, message: describeRefusal(id, answer.refusal, caller) });
    }
    yield report;
  }
}

/** By schedule, for the skipped ticks among the runs. */
async function templatesFor(store: Store, runs: SelectedRun[]): Promise<Map<string, Template>> {
  const names = runs.flatMap(({ state, schedule }) => (state === 'skipped' && schedule) || []);
  const templates = new Map<string, Template>();
  for (const name of new Set(names)) {
    const template = await templateOf(store, name);
    if (template) templates.set(name, template);
  }
  return templates;
}

function objectionTo(
  { id, kind = 'job', schedule, reason }: SelectedRun,
  templates: Map<string, Template>,
  force: boolean | undefined,
  caller: Caller,
): string | undefined {
  if (reason === 'AlreadyFired' && !force) return describeRefusal(id, 'alreadyFired', caller);
  const template = schedule === undefined ? undefined : templates.get(schedule);
  try {
    caller.check(template ? kindOf(template.work) : kind);
    return undefined;
  } catch (error) {
    if (error instanceof CronledgerError) return error.message;
    throw error;
  }
}
