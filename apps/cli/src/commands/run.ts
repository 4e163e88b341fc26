import { type Command, Option } from 'commander';
import { DEFAULT_QUEUE, describeProblem, invalid, type Logger, type Schedule } from '#core';
import type { Ledger } from '#engine';
import type { ScheduleFiles } from '#formats';
import { serviceCommand } from '#runtime';
import { settingsFrom, withWorkerFlags, type WorkerFlags } from '../../../worker/src/command.js';
import { applyFiles, countChanges } from '../applying.js';
import { type FileFlags, readFiles, readOptions, withFiles } from '../files.js';
import { awaitJobs } from '../run/once.js';
import { Watcher } from '../run/watch.js';

interface RunFlags extends WorkerFlags, FileFlags {
  adopt?: boolean;
  serve: boolean;
  once?: boolean;
  watch?: boolean;
}

export function runCommand(): Command {
  return withWorkerFlags(withFiles(serviceCommand('run', 'serves'), '[files...]'))
    .description(
      'apply, produce, work and serve in one process; with no Redis named, start a private one',
    )
    .option('--no-serve', 'leave out the HTTP API and the dashboard')
    .option('--adopt', 'take over schedules that another owner holds')
    .option('--once', 'exit when the one-off jobs in the files have ended, with their status')
    .addOption(
      new Option('--watch', 'reload the files when they change, and on SIGHUP').conflicts('once'),
    )
    .action(run);
}

const schedulesIn = ({ files }: ScheduleFiles): Map<string, Schedule> =>
  new Map(files.flatMap((file) => [...file.schedules]));

async function run(paths: string[], flags: RunFlags): Promise<void> {
  const { STANDARD_INPUT } = await import('#formats');
  if (flags.watch && (paths.length === 0 || paths.includes(STANDARD_INPUT)))
    throw invalid('name files or folders to watch', ['--watch']);
  const read = (): Promise<ScheduleFiles> =>
    readFiles(paths, Date.now(), { ...readOptions(flags), partial: true });
  const first = await read();
  const oneOffs = new Map([...schedulesIn(first)].filter(([, { oneOff }]) => oneOff));
  const settings = await settingsFrom(flags);
  const takeQueues = (files: ScheduleFiles): void => {
    if (flags.queue) return;
    for (const { queue = DEFAULT_QUEUE } of schedulesIn(files).values()) settings.queues.add(queue);
  };
  takeQueues(first);
  if (flags.once && oneOffs.size === 0)
    throw invalid('the files have no one-off jobs to wait for', ['--once']);

  // No other worker is likely to come to a private Redis, so the wait would never end.
  const requireWorker = async (ledger: Ledger): Promise<void> => {
    const [missing] = await ledger.missingCapabilities(oneOffs.values(), settings);
    if (missing) throw invalid(`the jobs need ${missing}`, ['--once']);
  };

  const apply = async (ledger: Ledger, logger: Logger, files: ScheduleFiles): Promise<void> => {
    const mode = { prune: true, adopt: flags.adopt };
    const applied = await applyFiles(ledger, files, (path) => `file:${path}`, mode);
    takeQueues(files);
    if (paths.length > 0) logger.info({}, `applied the schedules: ${countChanges(applied)}`);
    for (const notice of files.notices.map(describeProblem).concat(applied.notices ?? []))
      logger.warn({}, notice);
    for (const missing of await ledger.missingCapabilities(schedulesIn(files).values(), settings))
      logger.warn({}, `some runs will wait for ${missing}`);
  };
  const watcher = flags.watch ? new Watcher(paths, read, first) : undefined;

  const { runApplication } = await import('#runtime/application');
  const { ProducerModule } = await import('../../../producer/src/producer.module.js');
  const { WorkerModule } = await import('../../../worker/src/worker.module.js');
  // A process that is about to exit serves only if asked to.
  const serves = flags.serve && (!flags.once || flags.port !== undefined);
  const api = serves
    ? [(await import('../../../api/src/api.module.js')).ApiModule.register(settings.allowed)]
    : [];
  await runApplication(flags, {
    serves: serves ? 'on any port' : undefined,
    role: 'host',
    modules: [ProducerModule, WorkerModule.register(settings), ...api],
    onHangUp: watcher?.reload,
    prepare: async (ledger, logger) => {
      if (flags.once && !flags.redis) await requireWorker(ledger);
      await apply(ledger, logger, first);
    },
    task: (ledger, logger, stop) =>
      flags.once
        ? awaitJobs(ledger, [...oneOffs.keys()], logger, stop)
        : watcher?.watch((files) => apply(ledger, logger, files), logger, stop),
  });
}
