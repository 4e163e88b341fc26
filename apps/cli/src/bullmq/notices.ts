import { describeProblem, plural, type Problem, quote } from '#core';
import type { SourceOverview } from '#redis';

const MAX_KINDS = 100;

/** Counts the jobs that each notice is about, so that a million jobs make a few lines. */
export class JobNotices {
  readonly #kinds = new Map<string, { count: number; firstId: string }>();

  add(id: string, notice: Problem, isMoved: boolean): void {
    const fate = isMoved ? 'with a change' : 'left in BullMQ';
    let text = `${fate}: ${describeProblem(notice)}`;
    if (!this.#kinds.has(text) && this.#kinds.size >= MAX_KINDS) text = `${fate}: other notices`;
    const kind = this.#kinds.get(text) ?? { count: 0, firstId: id };
    kind.count++;
    this.#kinds.set(text, kind);
  }

  list(): Problem[] {
    return [...this.#kinds].map(([text, { count, firstId }]) => ({
      path: [],
      message: `${plural(count, 'job')} ${text} (${count > 1 ? 'first ' : ''}id ${quote(firstId)})`,
    }));
  }
}

/** The queue's own settings, which no schedule or run carries. */
export function queueNotices({
  paused,
  concurrency,
  max,
  duration,
}: SourceOverview['meta']): Problem[] {
  const limit = 'in BullMQ, which does not carry over; set it with "cronledger queue"';
  const messages = [
    paused && 'the queue is paused in BullMQ, but its runs start here once a worker takes them',
    concurrency && `the queue has a global concurrency of ${Number(concurrency)} ${limit}`,
    max && `the queue has a rate limit of ${Number(max)} in ${Number(duration)} ms ${limit}`,
  ];
  return messages.flatMap((message) => (message ? { path: [], message } : []));
}
