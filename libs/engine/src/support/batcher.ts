interface Waiter<Request, Answer> {
  request: Request;
  resolve: (answer: Answer) => void;
  reject: (error: unknown) => void;
}

const MAX_BATCH = 200;

/** Sends requests that come together as one call. Those made during a call form the next batch. */
export class Batcher<Request, Answer> {
  readonly #waiting: Waiter<Request, Answer>[] = [];
  #busy = false;

  constructor(private readonly send: (requests: Request[]) => Promise<Answer[]>) {}

  ask(request: Request): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ request, resolve, reject });
      if (!this.#busy) queueMicrotask(() => void this.#drain());
      this.#busy = true;
    });
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      const batch = this.#waiting.splice(0, MAX_BATCH);
      try {
        const answers = await this.send(batch.map(({ request }) => request));
        for (const [index, answer] of answers.entries()) batch[index]?.resolve(answer);
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.#busy = false;
  }
}
