// Moves a batch of jobs between two servers exactly once, in three steps that are each one script:
//
//   take     The source deletes the jobs and holds their runs, under a random batch id, in a key that
//            BullMQ does not know. So either a worker gets a job or the batch does, and a custom job id
//            is free for a new job at once. A queue has at most one held batch.
//   import   The ledger opens the runs and notes the id as that queue's last batch, but only if the last
//            batch is still the one that the caller has seen.
//   release  The source deletes the batch of that id, once the ledger has named it as the last.
//
// Nothing is lost: whatever dies, the runs are in the held batch, the ledger or both, and every move
// first delivers a batch that it finds held.
//
// Nothing is doubled, because a caller reads the last batch BEFORE it sees that the source holds B. No
// later batch can be taken while B is held. So if B was imported before that read, the read gave B, and
// the caller only releases it. If B is imported after it, the last batch has changed, and the import
// is refused. Ids never repeat, so that also refuses a caller that wakes from a freeze with an old batch.
// The note never expires and is no part of history, so neither time nor trimming matters.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { CronledgerError, is, optionFields, quote, runTemplate, within } from '#core';
import type { Partition } from '../../partition.js';
import type { HeldBatch, SourceScripts, TakeRequest } from '../../scripts/source.js';
import type { Store } from '../../store.js';
import { encodeTemplate } from '../../template.js';
import type { SourceQueue } from './source-queue.js';

type ImportedRuns = NonNullable<SourceScripts['import-runs']['input']['batch']>['runs'];

// Checked again as it comes back, so that what the source holds can only ever reach a handler.
const heldRuns = z.array(
  z.object({
    job: is.name,
    payload: z.unknown(),
    options: is.strict(optionFields),
    at: z.int(),
    isDue: z.boolean(),
  }),
);

export class Delivery {
  /** How many runs this process has opened. */
  opened = 0;
  /** The last batch of each source id, as of the ledger's latest answer. */
  readonly #last = new Map<string, string>();

  private constructor(
    private readonly source: SourceQueue,
    private readonly partition: Partition,
    private readonly ledger: string,
  ) {}

  /** Makes sure that the ledger takes work, and delivers what an earlier move has left held. */
  static async start(source: SourceQueue, store: Store): Promise<Delivery> {
    // One partition for the whole queue makes each import one step, and keeps the jobs' order.
    const partition = store.partitionOf(source.name);
    const { result } = await partition.call('import-runs', {});
    const delivery = new Delivery(source, partition, `${store.prefix} ${result.createdAt}`);
    const held = await source.call('source-take', {});
    if (held) await delivery.#deliver(held);
    return delivery;
  }

  /** Moves those of the jobs that are still there and unchanged. */
  async move(jobs: Omit<TakeRequest, 'id' | 'ledger'>): Promise<void> {
    const take = { ...jobs, id: randomUUID(), ledger: this.ledger };
    for (;;) {
      const held = await this.source.call('source-take', { take });
      if (held) await this.#deliver(held);
      // Any other was another process's, and was in the way.
      if (!held || held.id === take.id) return;
    }
  }

  async #deliver({ id, source, ledger = this.ledger, runs: json }: HeldBatch): Promise<void> {
    if (ledger !== this.ledger) throw this.#heldForAnother(ledger);
    const runs = this.#encode(json);
    do {
      const after = this.#last.get(source);
      const batch = after === undefined ? undefined : { id, after, runs };
      const { result } = await this.partition.call('import-runs', { source, batch });
      this.#last.set(source, result.last);
      if (result.opened) this.opened += runs.length;
      if (result.last === id) return this.source.call('source-release', { id });
    } while ((await this.source.call('source-take', {}))?.id === id);
  }

  #encode(json: string): ImportedRuns {
    const runs = within([this.source.heldKey], () => is.parse(heldRuns, JSON.parse(json)));
    return runs.map(({ job, payload, options, at, isDue }) => ({
      id: this.partition.newRunId(),
      ...encodeTemplate(runTemplate({ job, payload }, options)),
      at,
      isDue,
    }));
  }

  #heldForAnother(ledger: string): CronledgerError {
    return new CronledgerError(
      'WrongState',
      `an unfinished move holds jobs for another ledger, with the prefix ${quote(ledger.split(' ')[0])}, ` +
        `which may have them already; repeat that move first. If that ledger is gone, delete the field ` +
        `"ledger" of the source's hash ${quote(this.source.heldKey)}`,
    );
  }
}
