import { setImmediate as nextTurn } from 'node:timers/promises';

interface Waiter<Request, Answer> {
  request: Request;
  resolve: (answer: Answer) => void;
  reject: (error: unknown) => void;
}

export const MAX_BATCH = 200;
const MAX_BYTES = 1024 * 1024;

// With the connection's own waits, within the 5 s in which a caller hears that Redis is away.
const HOLD_MS = 400;

/** Sends the requests of one turn of the event loop as one call, or as several if they are many. */
export class Batcher<Request extends { bytes: number }, Answer> {
  readonly #waiting: Waiter<Request, Answer>[] = [];
  readonly #calls = new Set<Promise<unknown>>();
  #turn: Promise<void> | undefined;

  /** A batch with a request that `takesSteps` holds back the next, which could otherwise overtake it. */
  constructor(
    private readonly send: (requests: Request[]) => Promise<Answer[]>,
    private readonly takesSteps: (request: Request) => boolean = () => false,
  ) {}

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

  /** Resolves when every request has its answer. */
  async settled(): Promise<void> {
    await this.flushed();
    await Promise.all(this.#calls);
  }

  #sendNextTurn(): void {
    if (this.#turn || this.#waiting.length === 0) return;
    this.#turn = nextTurn().then(async () => {
      const batch = this.#take();
      const call = this.#start(batch);
      if (batch.some(({ request }) => this.takesSteps(request))) await this.#holdFor(call);
      this.#turn = undefined;
      this.#sendNextTurn();
    });
  }

  /** If the call fails or is slow, all that waits is sent, so that the waits do not add up in an outage. */
  async #holdFor(call: Promise<boolean>): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise<false>((resolve) => (timer = setTimeout(resolve, HOLD_MS, false)));
    const answered = await Promise.race([call, timeout]);
    clearTimeout(timer);
    while (!answered && this.#waiting.length > 0) void this.#start(this.#take());
  }

  #start(batch: Waiter<Request, Answer>[]): Promise<boolean> {
    const call = this.#send(batch).finally(() => this.#calls.delete(call));
    this.#calls.add(call);
    return call;
  }

  #take(): Waiter<Request, Answer>[] {
    let bytes = 0;
    const full = this.#waiting.findIndex(
      ({ request }, index) => index + 1 >= MAX_BATCH || (bytes += request.bytes) >= MAX_BYTES,
    );
    return this.#waiting.splice(0, full < 0 ? MAX_BATCH : full + 1);
  }

  /** Resolves to whether the call succeeded. */
  async #send(batch: Waiter<Request, Answer>[]): Promise<boolean> {
    try {
      const answers = await this.send(batch.map(({ request }) => request));
      for (const [index, answer] of answers.entries()) batch[index]?.resolve(answer);
      return true;
    } catch (error) {
      for (const { reject } of batch) reject(error);
      return false;
    }
  }
}
