import type { Command } from 'commander';
import { DEFAULT_QUEUE, describeProblem, type Schedule } from '#core';
import type { WorkerSettings } from '#engine';
import { readScheduleFiles } from '#formats';
import { serviceCommand } from '#runtime';
import { settingsFrom, withWorkerFlags, type WorkerFlags } from '../../../worker/src/command.js';
import { countChanges } from './apply.js';

interface RunFlags extends WorkerFlags {
  adopt?: boolean;
}

export function runCommand(): Command {
  return withWorkerFlags(serviceCommand('run'))
    .description('apply, produce and work in one process; with no Redis named, start a private one')
    .argument('[files...]', 'schedule files; what a file no longer names is removed')
    .option('--adopt', 'take over schedules that another owner holds')
    .action(run);
}

async function run(paths: string[], flags: RunFlags): Promise<void> {
  const { files, notices } = await readScheduleFiles(paths, Date.now());
  const schedules = files.flatMap((file) => [...file.schedules.values()]);
  const settings = await settingsFrom(flags);
  if (!flags.queue) {
    const queues = schedules.map(({ queue = DEFAULT_QUEUE }) => queue);
    settings.queues = [...new Set([...settings.queues, ...queues])];
  }

  const { runApplication } = await import('#runtime/application');
  const { ProducerModule } = await import('../../../producer/src/producer.module.js');
  const { WorkerModule } = await import('../../../worker/src/worker.module.js');
  await runApplication(flags, {
    role: 'host',
    modules: [ProducerModule, WorkerModule.register(settings)],
    prepare: async (ledger, logger) => {
      const sets = files.map((file) => ({ owner: `file:${file.path}`, schedules: file.schedules }));
      const applied = await ledger.schedules.applyChecked(sets, {
        prune: true,
        adopt: flags.adopt,
      });
      if (files.length > 0) logger.info({}, `applied the schedules: ${countChanges(applied)}`);
      for (const notice of [...notices.map(describeProblem), ...unserved(schedules, settings)]) {
        logger.warn({}, notice);
      }
    },
  });
}

/** What the files ask for that this process cannot do. Another worker may, so it is no error. */
function unserved(schedules: Schedule[], { handlers, allowCommands }: WorkerSettings): Set<string> {
  return new Set(
    schedules.flatMap((schedule) => {
      if ('command' in schedule) {
        return allowCommands ? [] : 'commands will wait for a worker started with --allow-commands';
      }
      const { job } = schedule;
      return handlers.has(job) ? [] : `runs of "${job}" will wait for a handler; see --handlers`;
    }),
  );
}
