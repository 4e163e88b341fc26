import { describeProblem, plural, type Problem } from '#core';
import { type BullMqTarget, readBullMqJob } from '#formats';
import { moveJobs, type SourceQueue, type Store } from '#redis';
import { print, printJson, printNotices } from '../output.js';
import { withProgress } from '../progress.js';
import type { ImportFlags } from './flags.js';
import { JobNotices, queueNotices } from './notices.js';

interface Move {
  moved: number;
  /** The unfinished jobs that stay in BullMQ. */
  left: number;
  notices: Problem[];
}

/** With no store, it only counts. */
export async function move(
  source: SourceQueue,
  target: BullMqTarget,
  store?: Store,
): Promise<Move> {
  const jobNotices = new JobNotices();
  const { moved, refused, remaining, overview } = await withProgress('jobs', (onProgress) =>
    moveJobs(source, {
      store,
      onProgress,
      translate(job, score) {
        const { run, notices } = readBullMqJob(job, score, target);
        for (const notice of notices) jobNotices.add(job.id, notice, run !== undefined);
        return run;
      },
    }),
  );

  const { active, parents, held } = overview.counts;
  const others = [
    [active, 'left in BullMQ: active'],
    [parents, 'left in BullMQ: waiting for children in a flow'],
    [remaining, 'left in BullMQ: added or changed during the move; repeat the command'],
    [held, 'held by an unfinished move, which the next move finishes'],
  ] as const;
  const notices = [
    ...jobNotices.list(),
    ...others.flatMap(([count, what]) =>
      count > 0 ? { path: [], message: `${plural(count, 'job')} ${what}` } : [],
    ),
    ...queueNotices(overview.meta),
  ];
  return { moved, left: refused + active + parents + remaining, notices };
}

export function printMove({ moved, left, notices }: Move, flags: ImportFlags): void {
  const { dryRun = false, json } = flags;
  printNotices(notices);
  if (json) printJson({ moved, left, dryRun, notices: notices.map(describeProblem) });
  else {
    const note = dryRun ? ' (dry run: nothing was changed)' : '';
    print(`${plural(moved, 'job')} moved, ${left} left in BullMQ${note}`);
  }
}
