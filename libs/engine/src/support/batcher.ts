import { setImmediate as nextTurn } from 'node:timers/promises';

interface Waiter<Request, Answer> {
  request: Request;
  resolve: (answer: Answer) => void;
  reject: (error: unknown) => void;
}

export interface Batching<Request> {
  /** Whether a batch may be sent while another awaits its answer. */
  overlap: 'never' | 'when full' | 'always';
  size?: number;
  bytesOf?: (request: Request) => number;
}

export const MAX_BATCH = 200;
const MAX_BYTES = 1024 * 1024;

/** Sends the requests of one turn of the event loop as one call. Those that must wait join the next. */
export class Batcher<Request, Answer> {
  readonly #waiting: Waiter<Request, Answer>[] = [];
  #inFlight = 0;
  #turn: Promise<void> | undefined;

  constructor(
    private readonly send: (requests: Request[]) => Promise<Answer[]>,
    private readonly batching: Batching<Request>,
  ) {}

  ask(request: Request): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ request, resolve, reject });
      this.#sendNextTurn();
    });
  }

  /** Resolves when all that may be sent now has been. */
  async flushed(): Promise<void> {
    while (this.#turn) await this.#turn;
  }

  get #maySend(): boolean {
    const { overlap, size = MAX_BATCH } = this.batching;
    if (this.#inFlight === 0 || overlap === 'always') return this.#waiting.length > 0;
    return overlap === 'when full' && this.#waiting.length >= size;
  }

  #sendNextTurn(): void {
    if (this.#turn || !this.#maySend) return;
    this.#turn = nextTurn().then(() => {
      this.#turn = undefined;
      void this.#send(this.#take());
      this.#sendNextTurn();
    });
  }

  #take(): Waiter<Request, Answer>[] {
    const { size = MAX_BATCH, bytesOf } = this.batching;
    let bytes = 0;
    const full = this.#waiting.findIndex(
      ({ request }, index) => index + 1 >= size || (bytes += bytesOf?.(request) ?? 0) >= MAX_BYTES,
    );
    return this.#waiting.splice(0, full < 0 ? size : full + 1);
  }

  async #send(batch: Waiter<Request, Answer>[]): Promise<void> {
    this.#inFlight++;
    try {
      const answers = await this.send(batch.map(({ request }) => request));
      for (const [index, answer] of answers.entries()) batch[index]?.resolve(answer);
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
    this.#inFlight--;
    this.#sendNextTurn();
  }
}
