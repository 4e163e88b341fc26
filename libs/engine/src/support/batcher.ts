import { setImmediate as nextTurn } from 'node:timers/promises';

interface Waiter<Request, Answer> {
  request: Request;
  resolve: (answer: Answer) => void;
  reject: (error: unknown) => void;
}

const MAX_BATCH = 200;
const MAX_BYTES = 1024 * 1024;

/**
 * Sends the requests of one turn of the event loop as one call. With `one at a time`, those made
 * during a call form the next batch; with `at once`, none ever waits for another's answer.
 */
export class Batcher<Request, Answer> {
  readonly #waiting: Waiter<Request, Answer>[] = [];
  #draining: Promise<void> | undefined;

  constructor(
    private readonly send: (requests: Request[]) => Promise<Answer[]>,
    private readonly calls: 'one at a time' | 'at once' = 'one at a time',
    private readonly bytesOf: (request: Request) => number = () => 0,
  ) {}

  ask(request: Request): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ request, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  /** Resolves when all that has been asked has been sent. */
  async flushed(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      await nextTurn();
      const sent = this.#send(this.#take());
      if (this.calls === 'one at a time') await sent;
    }
    this.#draining = undefined;
  }

  #take(): Waiter<Request, Answer>[] {
    let bytes = 0;
    const full = this.#waiting.findIndex(
      ({ request }, index) =>
        index + 1 >= MAX_BATCH || (bytes += this.bytesOf(request)) >= MAX_BYTES,
    );
    return this.#waiting.splice(0, full < 0 ? MAX_BATCH : full + 1);
  }

  async #send(batch: Waiter<Request, Answer>[]): Promise<void> {
    try {
      const answers = await this.send(batch.map(({ request }) => request));
      for (const [index, answer] of answers.entries()) batch[index]?.resolve(answer);
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }
}
