import type { BullMqRepeat } from '#core';
import { listOf } from '../../scripts/lua-list.js';
import type { SourceEntry, SourceState } from '../../scripts/source.js';
import type { SourceQueue } from './source-queue.js';

const KEYS_A_CALL = 200;
const JOBS_A_CALL = 2000;

// A live worker takes a job from `delayed` and puts the next one there, so that is searched twice.
const SEARCHED: SourceState[] = ['delayed', 'wait', 'paused', 'prioritized', 'delayed'];

/** A queue's Job Schedulers and repeatable jobs, by key. */
export async function readRepeats(source: SourceQueue): Promise<BullMqRepeat[]> {
  const keys = await scanKeys(source);
  const repeats: BullMqRepeat[] = [];
  for (let done = 0; done < keys.length;) {
    const page = await source.call('source-read-repeats', {
      keys: keys.slice(done, done + KEYS_A_CALL),
    });
    repeats.push(...listOf(page.repeats));
    done += page.read;
  }
  const lacking = repeats.filter(({ job }) => job.name === undefined);
  await findNextJobs(source, new Map(lacking.map((repeat) => [repeat.key, repeat])));
  return repeats;
}

/** Their order by score changes at every tick, and only a scan is sure to see each. */
async function scanKeys({ connection, name }: SourceQueue): Promise<string[]> {
  const keys = new Set<string>();
  let cursor = '0';
  do {
    const [next, flat] = await connection.send((client) =>
      client.zscan(`${name}:repeat`, cursor, 'COUNT', 1000),
    );
    for (const key of flat.filter((_, index) => index % 2 === 0)) keys.add(key);
    cursor = next;
  } while (cursor !== '0');
  return [...keys].sort();
}

/** The earliest kind has a digest in its jobs' ids, by an algorithm that only the application knows. */
async function findNextJobs(source: SourceQueue, wanted: Map<string, BullMqRepeat>): Promise<void> {
  for (const state of SEARCHED) {
    let after: SourceEntry | undefined;
    while (wanted.size > 0) {
      const input = { state, after, count: JOBS_A_CALL, idPrefix: 'repeat:' };
      const page = listOf(await source.call('source-read-jobs', input));
      for (const { entry, job } of page) {
        const repeat = wanted.get(job?.rjk ?? '');
        const next = Number(entry.id.split(':').at(-1));
        if (!job || !repeat || !(next >= repeat.next)) continue;
        Object.assign(repeat, { job, next, score: state === 'delayed' ? entry.score : undefined });
        wanted.delete(repeat.key);
      }
      after = page.at(-1)?.entry;
      if (!after) break;
    }
  }
}
