import type { BullMqJob, MovedJob } from '#core';
import { listOf } from '../../scripts/lua-list.js';
import type {
  SourceEntry,
  SourceOverview,
  SourceState,
  TakeRequest,
} from '../../scripts/source.js';
import type { Store } from '../../store.js';
import { Delivery } from './delivery.js';
import type { SourceQueue } from './source-queue.js';

/** In the order in which a worker would come to them. */
const STATES: SourceState[] = ['wait', 'paused', 'prioritized', 'delayed'];

const JOBS_A_BATCH = 500;

export interface MoveOptions {
  /** Without it, nothing is written anywhere. */
  store?: Store;
  /** Nothing for a job that is to stay. The score is that of a delayed job. */
  translate: (job: BullMqJob, score?: string) => MovedJob | undefined;
  onProgress: (done: number, total: number) => void;
}

export interface MoveResult {
  moved: number;
  /** Those that `translate` refused. */
  refused: number;
  /** Those that were added or changed during the move, and are still in the queue. */
  remaining: number;
  /** The queue afterwards. */
  overview: SourceOverview;
}

/** Moves the jobs that wait in a BullMQ queue, a batch at a time. */
export async function moveJobs(source: SourceQueue, options: MoveOptions): Promise<MoveResult> {
  const { store, translate, onProgress } = options;
  const delivery = store && (await Delivery.start(source, store));
  const before = await source.inspect();
  let [done, refused] = [0, 0];

  for (const state of STATES) {
    let after: SourceEntry | undefined;
    // No more than there were at the start, or a live producer could keep this going for ever.
    for (let unread = before.counts[state]; unread > 0;) {
      const page = { state, after, count: Math.min(unread, JOBS_A_BATCH) };
      const found = listOf(await source.call('source-read-jobs', page));
      if (found.length === 0) break;
      const jobs = new Map<string, TakeRequest['jobs'][string]>();
      for (const { entry, job = { id: entry.id, digest: '' } } of found) {
        const { id, score } = entry;
        const run = translate(job, state === 'delayed' ? score : undefined);
        if (!run) refused++;
        if (run && delivery) jobs.set(id, { digest: job.digest, score, run: JSON.stringify(run) });
        // The next page begins after the last job that stays.
        else after = { ...entry, offset: entry.offset - jobs.size };
      }
      if (jobs.size > 0) await delivery?.move({ ...page, jobs: Object.fromEntries(jobs) });
      unread -= found.length;
      done += found.length;
      onProgress(done, waitingIn(before));
    }
  }

  const overview = await source.inspect();
  if (!delivery) return { moved: done - refused, refused, remaining: 0, overview };
  const remaining = Math.max(waitingIn(overview) - refused, 0);
  return { moved: delivery.opened, refused, remaining, overview };
}

function waitingIn({ counts }: SourceOverview): number {
  return STATES.reduce((sum, state) => sum + counts[state], 0);
}
