import { groupBy, messageOf } from '#core';
import {
  askUpstream,
  type Question,
  readPast,
  relayAll,
  type SchedulePast,
  type Store,
  type TickQuestion,
} from '#redis';
import { latestTickOf } from './latest-tick.js';

/** Finds the tick that each run waits for, which a script cannot, and has its partition answer. */
export async function ask(store: Store, questions: Question[]): Promise<void> {
  const byUpstream = groupBy(questions, ([name]) => name);
  await Promise.all([...byUpstream].map(([name, own]) => askOne(store, name, own)));
}

/** Resolves when the relay has nothing left to deliver, questions and their answers included. */
export function deliverAll(store: Store): Promise<void> {
  return relayAll(store, ask);
}

async function askOne(store: Store, name: string, asked: Question[]): Promise<void> {
  for (;;) {
    const past = await readPast(store, name);
    let questions: TickQuestion[];
    try {
      questions = byTick(past, asked);
    } catch (error) {
      // To guess could start a tick too early. The runs ask again, and another process may know the zone.
      store.logger.error({ schedule: name }, `cannot find its latest tick: ${messageOf(error)}`);
      return;
    }
    if (await askUpstream(store, { name, revision: past.stored?.revision, questions })) return;
  }
}

function byTick(past: SchedulePast, asked: Question[]): TickQuestion[] {
  const latestTick = past.stored && latestTickOf(past);
  const questions = new Map<number | undefined, TickQuestion>();
  for (const [upTo, own] of groupBy(asked, (question) => question[2])) {
    const tick = latestTick?.(upTo);
    const question = questions.get(tick?.at) ?? { tick, runs: [] };
    question.runs.push(...own.map(([, run]) => run));
    questions.set(tick?.at, question);
  }
  return [...questions.values()];
}
