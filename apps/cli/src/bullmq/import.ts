import { InputError, invalid, is, loadZone, type Logger, SILENT, within } from '#core';
import { type BullMqTarget, readBullMqSchedulers, toNativeFile, toYaml } from '#formats';
import { readRepeats, SourceQueue, Store } from '#redis';
import { tell, withRedis } from '#runtime';
import { printJson, printNotices } from '../output.js';
import type { ImportFlags } from './flags.js';
import { move, printMove } from './move.js';
import { queueNotices } from './notices.js';

export async function importBullMq(queue: string, flags: ImportFlags): Promise<void> {
  const { from, fromPrefix: prefix, job, tz } = flags;
  const target = { queue: flags.queue ?? queue, job };
  within(['--queue'], () => is.parse(is.queueName, target.queue));
  within(['--job'], () => is.parse(is.name, job));
  if (tz !== undefined) within(['--tz'], () => loadZone(tz));
  if (flags.dryRun && !flags.move) throw invalid('this goes with --move', ['--dry-run']);

  const work = async (redis: string, ledgerUrl?: string): Promise<void> => {
    const source = await connecting((logger) => SourceQueue.open({ redis, prefix, queue, logger }));
    try {
      if (flags.move) await moveOrCount(source, target, flags, ledgerUrl);
      else await printSchedules(source, target, flags);
    } finally {
      source.close();
    }
  };
  const writes = flags.move && !flags.dryRun;
  if (from !== undefined && !writes) return work(from);
  return withRedis(flags, 'visit', (redis) => work(from ?? redis, writes ? redis : undefined));
}

async function printSchedules(
  source: SourceQueue,
  target: BullMqTarget,
  flags: ImportFlags,
): Promise<void> {
  const { now, meta } = await source.inspect();
  const context = { ...target, now, timeZone: flags.tz, version: meta.version };
  const read = readBullMqSchedulers(await readRepeats(source), context);
  const notices = [...read.notices, ...queueNotices(meta)];
  if (flags.strict && notices.length > 0) throw new InputError(notices);
  const file = toNativeFile([read.document]);
  printNotices(notices);
  if (flags.json) printJson(file);
  else process.stdout.write(toYaml(file));
}

/** A dry run never opens the ledger, as that would create one where there is none. */
async function moveOrCount(
  source: SourceQueue,
  target: BullMqTarget,
  flags: ImportFlags,
  redis: string | undefined,
): Promise<void> {
  if (flags.strict || redis === undefined) {
    const counted = await move(source, target);
    if (flags.strict && counted.notices.length > 0) throw new InputError(counted.notices);
    if (redis === undefined) printMove(counted, flags);
  }
  if (redis === undefined) return;
  const { prefix, partitions } = flags;
  const store = await connecting((logger) => Store.open({ redis, prefix, partitions, logger }));
  try {
    printMove(await move(source, target, store), flags);
  } catch (error) {
    tell('notice', 'the move has stopped, and no job is lost; repeat the command to finish it');
    throw error;
  } finally {
    await store.close();
  }
}

/** Once connected, whatever goes wrong comes back as the command's one error. */
async function connecting<T>(open: (logger: Logger) => Promise<T>): Promise<T> {
  let isOpen = false;
  const opened = await open({ ...SILENT, warn: (_, text) => isOpen || tell('warning', text) });
  isOpen = true;
  return opened;
}
