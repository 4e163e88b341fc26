import { setImmediate as nextTurn } from 'node:timers/promises';

interface Waiter<Request, Answer> {
  request: Request;
  resolve: (answer: Answer) => void;
  reject: (error: unknown) => void;
}

export const MAX_BATCH = 200;
const MAX_BYTES = 1024 * 1024;

/** Sends the requests of one turn of the event loop as one call, or as several if they are many. */
export class Batcher<Request extends { bytes: number }, Answer> {
  readonly #waiting: Waiter<Request, Answer>[] = [];
  #turn: Promise<void> | undefined;

  constructor(private readonly send: (requests: Request[]) => Promise<Answer[]>) {}

  ask(request: Request): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ request, resolve, reject });
      this.#sendNextTurn();
    });
  }

  /** Resolves when every request has been sent. */
  async flushed(): Promise<void> {
    while (this.#turn) await this.#turn;
  }

  #sendNextTurn(): void {
    if (this.#turn || this.#waiting.length === 0) return;
    this.#turn = nextTurn().then(() => {
      this.#turn = undefined;
      void this.#send(this.#take());
      this.#sendNextTurn();
    });
  }

  #take(): Waiter<Request, Answer>[] {
    let bytes = 0;
    const full = this.#waiting.findIndex(
      ({ request }, index) => index + 1 >= MAX_BATCH || (bytes += request.bytes) >= MAX_BYTES,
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
