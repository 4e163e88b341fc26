import type { Command } from 'commander';
import { serviceCommand, type ServiceFlags } from '#runtime';

export function producerCommand(): Command {
  return serviceCommand('producer')
    .description('turn ticks into runs; run two or more, and one works while the rest stand by')
    .action(async (flags: ServiceFlags) => {
      const { runApplication } = await import('#runtime/application');
      const { ProducerModule } = await import('./producer.module.js');
      await runApplication(flags, { modules: [ProducerModule] });
    });
}
