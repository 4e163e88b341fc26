import { type Step, toIso } from '#core';
import type { Partition } from './partition.js';
import { timeOrNull } from './run-record.js';
import type { Lease } from './scripts/attempts.js';
import { listOf } from './scripts/lua-list.js';
import type {
  SendAnswer,
  StepRefusal,
  StepSummary,
  StepWrite,
  StoredStep,
} from './scripts/steps.js';
import type { Store } from './store.js';
import { decodeJson, decodeRecord } from './stored-json.js';

/** What a handler needs of a step that it has written. */
export type WrittenStep = Omit<StoredStep, 'run' | 'startedAt'>;

/** Each of a run's completions has steps of its own. */
export function stepId(completion: number, name: string): string {
  return `${completion}:${name}`;
}

export async function storeSteps(
  partition: Partition,
  writes: (StepWrite & Lease)[],
): Promise<(WrittenStep | { refusal: StepRefusal })[]> {
  const { result: answers, now } = await partition.call('store-steps', { writes });
  return writes.map(({ id, kind, result }, index) => {
    const answer = answers[index] ?? { refusal: 'lost' };
    if (typeof answer === 'number') return { id, kind, result, finishedAt: now, order: answer };
    return typeof answer === 'string' ? (JSON.parse(answer) as StoredStep) : answer;
  });
}

/** In the order in which they began. Nothing if there is no such run. */
export async function readSteps(store: Store, id: string): Promise<StoredStep[] | undefined> {
  const steps = new Map<string, StoredStep>();
  let cursor: string | undefined;
  do {
    const { result } = await store.partitionOfRun(id).call('read-steps', { id, cursor });
    if (!result) return undefined;
    for (const step of listOf(result.steps).map(decodeRecord).filter(isStep))
      steps.set(step.id, step);
    ({ cursor } = result);
  } while (cursor !== undefined);
  const place = ({ order = Number.MAX_SAFE_INTEGER }: StoredStep): number => order;
  return [...steps.values()].sort((a, b) => a.startedAt - b.startedAt || place(a) - place(b));
}

export async function readStepSummary(store: Store, id: string): Promise<StepSummary> {
  return (await store.partitionOfRun(id).call('read-step-summary', { id })).result;
}

export function stepName(id: string): string {
  return id.slice(id.indexOf(':') + 1);
}

export function toStep(stored: StoredStep): Step {
  const { id, kind, run, count, pending = 0, failed = 0 } = stored;
  return {
    name: stepName(id),
    kind,
    completion: Number.parseInt(id),
    run,
    startedAt: toIso(stored.startedAt),
    finishedAt: timeOrNull(stored.finishedAt),
    wakeAt: timeOrNull(stored.wakeAt),
    result: decodeJson(stored.result) ?? null,
    messages: stored.messages ?? null,
    received: stored.message ?? null,
    children: count === undefined ? null : { count, unfinished: pending, failed },
  };
}

/** `data` is JSON. */
export async function sendMessage(
  store: Store,
  message: { id: string; name: string; data: string; key?: string },
): Promise<SendAnswer> {
  return (await store.partitionOfRun(message.id).call('send', message)).result;
}

function isStep(record: object | undefined): record is StoredStep {
  return record !== undefined && 'id' in record && 'kind' in record && 'startedAt' in record;
}
