import { groupBy, invalid, type JobWork, MAX_DURATION, policyOf } from '#core';
import { deliverAll, type Handler, OverrunLeases, planClaim, StepStore } from '#engine';
import {
  awaitRuns,
  claim,
  heartbeat,
  produce,
  readDue,
  type Store,
  sweep,
  type Turn,
  finishAndFetch,
  type WorkerProfile,
} from '#redis';
import { StagedAttempt } from './staged-attempt.js';

// Retries without a back-off or a limit would otherwise go round for ever at one instant.
const MAX_ROUNDS = 10_000;

// Nothing waits for a slot or a process here.
const UNLIMITED = 2 ** 30;

/**
 * Makes the calls that a producer and a worker would, one instant at a time. It decides
 * nothing: every policy is in the scripts that it calls.
 */
export class Stage {
  readonly #worker: WorkerProfile = {
    id: 'test',
    leaseMs: MAX_DURATION,
    queues: [],
    jobs: new Map(),
    allowed: [],
    isolates: true,
  };
  readonly #added = new Set<Map<string, Handler>>();
  #handlers = new Map<string, Handler>();
  /** Runs that were parked for want of a handler are in no queue's list, and may now have one. */
  #unasked: string[] = [];
  readonly #queues = new Set<string>();
  readonly #attempts = new Set<StagedAttempt>();
  readonly #overruns = new OverrunLeases();
  readonly #steps: StepStore;
  #token: string | undefined;

  constructor(
    private readonly store: Store,
    private readonly ownHandlers: Map<string, Handler>,
    private readonly time: { readonly now: number },
    private readonly patienceMs: number,
  ) {
    this.#steps = new StepStore(store, store.home);
    this.#gatherHandlers();
  }

  /** Runs an application's handlers too. Returns what removes them and hands back their attempts. */
  addHandlers(handlers: Map<string, Handler>): () => Promise<void> {
    this.#added.add(handlers);
    this.#gatherHandlers();
    this.#unasked = [...this.#queues];
    return async () => {
      const theirs = [...handlers.keys()].filter((job) => !this.ownHandlers.has(job));
      this.#added.delete(handlers);
      this.#gatherHandlers();
      for (const attempt of this.#attempts)
        if (theirs.includes((attempt.grant.work as JobWork).job)) attempt.stop('Shutdown');
      await this.#supervise();
    };
  }

  /** Does all that is due, and resolves to the next instant at which anything is. */
  async settle(): Promise<number> {
    const { now } = this.time;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      await this.#supervise();
      const {
        queues,
        relay,
        produceAt = Infinity,
        sweepAt = Infinity,
        readyAt = Infinity,
      } = await readDue(this.store.home);
      if (relay) await deliverAll(this.store);
      else if (produceAt <= now) await this.#produce();
      else if (sweepAt <= now) await sweep(this.store.home);
      else if (this.#unasked.length > 0) await this.#start(this.#unasked.splice(0));
      else if (queues.length > 0) await this.#start(queues);
      else if (!(await this.#passResults()))
        return Math.min(
          produceAt,
          sweepAt,
          readyAt,
          ...[...this.#attempts].map(({ wakeAt }) => wakeAt),
        );
    }
    throw invalid(
      'runs keep starting without the clock moving; does a handler retry or enqueue for ever with no delay?',
    );
  }

  sleepUntil(instant: number): Promise<void> {
    const attempt = StagedAttempt.current;
    if (!attempt) throw invalid('only a handler can sleep; a test moves the clock with advance');
    return attempt.sleepUntil(instant);
  }

  clear(): void {
    for (const attempt of this.#attempts) attempt.stop('Shutdown');
  }

  /** The test's own come last, so that one of them can stand in for an application's. */
  #gatherHandlers(): void {
    this.#handlers = new Map([...this.#added, this.ownHandlers].flatMap((some) => [...some]));
    this.#worker.jobs = new Map(
      [...this.#handlers].map(([name, { job }]) => [name, policyOf(job.options)]),
    );
  }

  /** Resolves to whether any handler has been given a result that it awaited. */
  async #passResults(): Promise<boolean> {
    const waits = [...this.#attempts].flatMap((attempt) =>
      [...attempt.awaited].map((id) => ({ attempt, id })),
    );
    const endings = await awaitRuns(
      this.store,
      waits.map(({ id }) => id),
    );
    const over = waits.filter((_, index) => endings[index] !== 'open');
    for (const { attempt, id } of over) attempt.heardOf(id);
    return over.length > 0;
  }

  async #produce(): Promise<void> {
    const { work } = await claim(this.store.home, {
      producer: 'test',
      token: this.#token,
      leaseMs: MAX_DURATION,
      limit: 500,
    });
    this.#token = work?.token;
    if (work) await produce(this.store.home, work.token, planClaim(work, this.store.logger));
  }

  async #start(queues: string[]): Promise<void> {
    for (const queue of queues) await this.#takeTurn(queue, { reports: [], slots: UNLIMITED });
  }

  async #takeTurn(queue: string, turn: Pick<Turn, 'reports' | 'slots'>): Promise<void> {
    const { home, logger } = this.store;
    this.#queues.add(queue);
    const offer = { token: home.newRunId(), processes: UNLIMITED };
    const { grants } = await finishAndFetch(home, this.#worker, { queue, ...turn, ...offer });
    for (const grant of grants)
      this.#attempts.add(
        new StagedAttempt(grant, this.#handlers, this.#steps, logger, this.time.now),
      );
  }

  /** Leases never run out here, so only a handler's return need be told. */
  async #freeOverruns(): Promise<void> {
    const returned = this.#overruns.renewals.filter((lease) => lease.returned);
    if (returned.length === 0) return;
    const { freed } = await heartbeat(this.store.home, this.#worker, [], undefined, returned);
    this.#overruns.forget(freed);
  }

  /** Wakes and stops the attempts whose time has come, and reports those that have ended. */
  async #supervise(): Promise<void> {
    await this.#freeOverruns();
    const attempts = [...this.#attempts];
    if (attempts.length === 0) return;
    const rest = (): Promise<unknown> =>
      Promise.all(attempts.map((attempt) => attempt.rest(this.patienceMs)));
    for (const attempt of attempts) attempt.reach(this.time.now);
    await rest();

    const running = attempts.filter(({ report }) => !report);
    if (running.length > 0) {
      const { statuses } = await heartbeat(
        this.store.home,
        this.#worker,
        running.map(({ renewal }) => renewal),
      );
      for (const [index, status] of statuses.entries())
        if (status !== 'held') running[index]?.stop(status);
      await rest();
    }

    const ended = attempts.filter(({ report }) => report);
    for (const attempt of ended) this.#attempts.delete(attempt);
    for (const [queue, own] of groupBy(ended, ({ grant }) => grant.queue)) {
      const reports = own.map(({ grant, renewal, report, returned }) => ({
        ...renewal,
        ...report,
        overrunning: returned && this.#overruns.add(grant, returned),
      }));
      await this.#takeTurn(queue, { reports, slots: 0 });
    }
  }
}
