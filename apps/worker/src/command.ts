import type { Command } from 'commander';
import { invalid } from '#core';
import type { WorkerSettings } from '#engine';
import { addPair, between, repeated, serviceCommand, type ServiceFlags } from '#runtime';

export interface WorkerFlags extends ServiceFlags {
  handlers?: string;
  allowCommands?: boolean;
  allowHttp?: boolean;
  capacity?: Record<string, string>;
  queue?: string[];
  concurrency?: number;
  shutdownTimeoutSeconds?: number;
  leaseSeconds?: number;
}

export function workerCommand(): Command {
  return withWorkerFlags(serviceCommand('worker'))
    .description('execute runs')
    .action(async (flags: WorkerFlags) => {
      if (flags.handlers === undefined && !flags.allowCommands && !flags.allowHttp) {
        throw invalid(
          'this worker could run nothing; pass --handlers MODULE, --allow-commands or --allow-http',
        );
      }
      const settings = await settingsFrom(flags);
      const { runApplication } = await import('#runtime/application');
      const { WorkerModule } = await import('./worker.module.js');
      await runApplication(flags, { modules: [WorkerModule.register(settings)] });
    });
}

export function withWorkerFlags(command: Command): Command {
  return command
    .option('--handlers <module>', 'a JavaScript or TypeScript module that exports the handlers')
    .option('--allow-commands', 'execute work that is a command')
    .option('--allow-http', 'execute work that is an HTTP call')
    .option(
      '--capacity <amounts>',
      'take only runs whose requests fit, as in cpu=2,memory=4Gi',
      addAmounts,
    )
    .option('--queue <name>', 'take runs from this queue only; may be repeated', repeated)
    .option(
      '--concurrency <count>',
      'attempts at once on each queue (default: 10)',
      between(1, 10_000),
    )
    .option(
      '--shutdown-timeout-seconds <seconds>',
      'how long to drain (default: 25)',
      between(0, 86_400),
    )
    .option(
      '--lease-seconds <seconds>',
      'the silence that loses an attempt (default: 10)',
      between(2, 86_400),
    );
}

export async function settingsFrom(flags: WorkerFlags): Promise<WorkerSettings> {
  const { workerSettings } = await import('#engine');
  const { handlers, allowCommands, allowHttp, queue: queues, concurrency, capacity } = flags;
  const { shutdownTimeoutSeconds, leaseSeconds } = flags;
  return workerSettings({
    handlers,
    allowCommands,
    allowHttp,
    queues,
    concurrency,
    capacity,
    shutdownTimeoutSeconds,
    leaseSeconds,
  });
}

function addAmounts(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  return text.split(',').reduce((amounts, pair) => addPair(pair.trim(), amounts), earlier);
}
