import type { Command } from 'commander';
import { allowedBy } from '#core';
import { serviceCommand, type ServiceFlags } from '#runtime';

export interface ApiFlags extends ServiceFlags {
  allowCommands?: boolean;
  allowHttp?: boolean;
}

export function serveCommand(): Command {
  return serviceCommand('serve', 'serves')
    .description('serve the HTTP API and the dashboard')
    .option('--allow-commands', 'let callers create and alter work that is a command')
    .option('--allow-http', 'let callers create and alter work that is an HTTP call')
    .action(async (flags: ApiFlags) => {
      const { runApplication } = await import('#runtime/application');
      const { ApiModule } = await import('./api.module.js');
      await runApplication(flags, {
        modules: [ApiModule.register(allowedBy(flags))],
        serves: 'on its port',
      });
    });
}
