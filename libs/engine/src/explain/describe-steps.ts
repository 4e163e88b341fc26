import { plural, quote, type Run } from '#core';
import { listOf, readRun, readStepSummary, stepName, type Store } from '#redis';

/** Names the step that a run is in, those that it has stored, and its parent. */
export async function describeSteps(store: Store, run: Run): Promise<string[]> {
  if (run.kind !== 'job') return [];
  const summary = await readStepSummary(store, run.id);
  const step = run.attemptHistory.findLast(({ finishedAt }) => finishedAt === null)?.step ?? null;
  return [
    step !== null && `It is in the step ${quote(step)}.`,
    run.parent !== null &&
      (await describeParent(store, run.parent, run, summary.cancelledByParent)),
    summary.finished > 0 && describeStored(run, summary.finished, listOf(summary.latest)),
  ].filter((sentence) => sentence !== false);
}

function describeStored({ id }: Run, count: number, latest: string[]): string {
  const stored = `It has stored ${plural(count, 'step')}`;
  const names = latest.map((one) => quote(stepName(one))).join(', ');
  if (latest.length === 0) return `${stored}, which "cronledger steps ${id}" lists.`;
  return latest.length < count
    ? `${stored}, of which the latest are ${names}.`
    : `${stored}: ${names}.`;
}

async function describeParent(
  store: Store,
  id: string,
  child: Run,
  cancelledByParent: boolean | undefined,
): Promise<string> {
  if (!cancelledByParent) return `It is a child of ${id}.`;
  const parent = await readRun(store, id);
  if (!parent) return `It was cancelled by its parent, ${id}, which history no longer holds.`;
  const { state, reason, finishedAt } = parent;
  const endedFirst = finishedAt !== null && finishedAt <= (child.finishedAt ?? '');
  return endedFirst && state !== 'succeeded'
    ? `It was cancelled with its parent, ${id}, which ended as ${state} (${String(reason)}).`
    : `Its parent, ${id}, cancelled it under failFast, because another child did not succeed.`;
}
