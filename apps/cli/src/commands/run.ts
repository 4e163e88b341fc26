import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import {
  CronledgerError,
  DEFAULT_QUEUE,
  describeProblem,
  invalid,
  type Logger,
  quote,
  RESOURCE_NAMES,
  type Schedule,
  toAmounts,
} from '#core';
import type { Ledger, WorkerSettings } from '#engine';
import { readScheduleFiles } from '#formats';
import { serviceCommand } from '#runtime';
import { settingsFrom, withWorkerFlags, type WorkerFlags } from '../../../worker/src/command.js';
import { applyFiles, countChanges } from './apply.js';

interface RunFlags extends WorkerFlags {
  adopt?: boolean;
  once?: boolean;
}

const POLL_MS = 100;

export function runCommand(): Command {
  return withWorkerFlags(serviceCommand('run'))
    .description('apply, produce and work in one process; with no Redis named, start a private one')
    .argument('[files...]', 'schedule files; what a file no longer names is removed')
    .option('--adopt', 'take over schedules that another owner holds')
    .option('--once', 'exit when the one-off jobs in the files have ended, with their status')
    .action(run);
}

async function run(paths: string[], flags: RunFlags): Promise<void> {
  const read = await readScheduleFiles(paths, Date.now(), { partial: true });
  const all = new Map(read.files.flatMap((file) => [...file.schedules]));
  const oneOffs = new Map([...all].filter(([, { oneOff }]) => oneOff));
  const settings = await settingsFrom(flags);
  if (!flags.queue) {
    const queues = [...all.values()].map(({ queue = DEFAULT_QUEUE }) => queue);
    settings.queues = [...new Set([...settings.queues, ...queues])];
  }
  if (flags.once) {
    if (oneOffs.size === 0) throw invalid('the files have no "jobs:" to wait for', ['--once']);
    // No other worker is likely to come to a private Redis, so the wait would never end.
    const [lack] = flags.redis ? [] : lacks(oneOffs, settings);
    if (lack) throw invalid(`the jobs need ${lack}`, ['--once']);
  }

  const { runApplication } = await import('#runtime/application');
  const { ProducerModule } = await import('../../../producer/src/producer.module.js');
  const { WorkerModule } = await import('../../../worker/src/worker.module.js');
  await runApplication(flags, {
    role: 'host',
    modules: [ProducerModule, WorkerModule.register(settings)],
    prepare: async (ledger, logger) => {
      const applied = await applyFiles(ledger, read, (path) => `file:${path}`, {
        prune: true,
        adopt: flags.adopt,
      });
      if (paths.length > 0) logger.info({}, `applied the schedules: ${countChanges(applied)}`);
      for (const notice of read.notices) logger.warn({}, describeProblem(notice));
      for (const lack of lacks(all, settings)) logger.warn({}, `some runs will wait for ${lack}`);
    },
    task: flags.once
      ? (ledger, logger, stop): Promise<void> =>
          awaitJobs(ledger, [...oneOffs.keys()], logger, stop)
      : undefined,
  });
}

/** What the files ask for that this process cannot do. */
function lacks(
  schedules: Map<string, Schedule>,
  { handlers, allowed, queues, capacity = {} }: WorkerSettings,
): Set<string> {
  return new Set(
    [...schedules.values()].flatMap((work) => {
      const { queue = DEFAULT_QUEUE } = work;
      if (!queues.includes(queue)) return `a worker on the queue ${quote(queue)}`;
      const byJob = 'job' in work ? handlers.get(work.job)?.job.options.resources : undefined;
      const requests = toAmounts({
        ...byJob?.limits,
        ...work.resources?.limits,
        ...byJob?.requests,
        ...work.resources?.requests,
      });
      const short = RESOURCE_NAMES.find(
        (name) => (requests[name] ?? 0) > (capacity[name] ?? Infinity),
      );
      if (short) return `a worker with more ${short} in its --capacity`;
      if ('job' in work)
        return handlers.has(work.job) ? [] : `a handler for ${quote(work.job)}; see --handlers`;
      if ('http' in work)
        return allowed.includes('http') ? [] : 'a worker started with --allow-http';
      return allowed.includes('command') ? [] : 'a worker started with --allow-commands';
    }),
  );
}

/** Throws unless every job succeeds, now or in an earlier start. */
async function awaitJobs(
  ledger: Ledger,
  names: string[],
  logger: Logger,
  stop: AbortSignal,
): Promise<void> {
  const failures: string[] = [];
  for (const name of names) {
    const { state, reason } = await outcomeOf(ledger, name, stop);
    if (state === 'succeeded') logger.info({ schedule: name }, 'the job has succeeded');
    else failures.push(`job ${quote(name)} ${state}${reason ? `: ${reason}` : ''}`);
  }
  if (failures.length > 0) throw new CronledgerError('JobFailed', failures.join('\n'));
}

async function outcomeOf(
  ledger: Ledger,
  name: string,
  stop: AbortSignal,
): Promise<{ state: string; reason?: string | null }> {
  while (!stop.aborted) {
    const status = await ledger.schedules.get(name).catch((error: unknown): undefined => {
      if ((error as CronledgerError).code !== 'RedisUnavailable') throw error;
    });
    if (status === null) return { state: 'was removed' };
    if (status?.oneOff?.state) return { state: status.oneOff.state, reason: status.oneOff.reason };
    await sleep(POLL_MS);
  }
  return { state: 'had not ended' };
}
