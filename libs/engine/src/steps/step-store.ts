import {
  type Grant,
  outlastFaults,
  type Partition,
  planChildren,
  readOutcomes,
  readSteps,
  type StepWrite,
  type Store,
  storeSteps,
} from '#redis';
import type { Stop } from '../executors/stop.js';
import { Batcher } from '../support/batcher.js';
import type { AskWorker, StepRequests } from './requests.js';

type Answerers = {
  [Name in keyof StepRequests]: (
    input: StepRequests[Name]['input'],
  ) => Promise<StepRequests[Name]['output']>;
};

/** Reads and writes the steps of a worker's attempts in one partition. Writes that come together share a call. */
export class StepStore {
  readonly #writes;

  constructor(
    private readonly store: Store,
    partition: Partition,
  ) {
    this.#writes = new Batcher((batch: { write: StepWrite; grant: Grant; bytes: number }[]) =>
      storeSteps(
        partition,
        batch.map(({ write, grant: { task, token } }) => ({ ...write, task, token })),
      ),
    );
  }

  /** Each request is safe to repeat, so an outage is waited out until the attempt is killed. */
  forAttempt(grant: Grant, kill: Stop): AskWorker {
    const answerers = this.#answerers(grant);
    return (name, input) => outlastFaults(() => answerers[name](input), kill.signal);
  }

  #answerers(grant: Grant): Answerers {
    const { store } = this;
    const write = (
      own: StepWrite,
      bytes = own.result?.length ?? 0,
    ): ReturnType<Answerers['write']> => this.#writes.ask({ write: own, grant, bytes });
    return {
      read: async () => (await readSteps(store, grant.id)) ?? [],
      write,
      async makeChildren({ id, requests, failFast, inherited }): ReturnType<Answerers['write']> {
        const of = { parent: grant.id, step: id };
        const ended = inherited ? await readOutcomes(store, of, requests.length) : [];
        for (const { template } of requests) template.trace = grant.trace;
        const children = planChildren(store, of, requests, { failFast, ended });
        const bytes = children.entries.reduce((sum, { runs }) => sum + runs.length, 0);
        return write({ id, kind: 'children', children }, bytes);
      },
      readOutcomes: ({ id, count }) => readOutcomes(store, { parent: grant.id, step: id }, count),
    };
  }
}
