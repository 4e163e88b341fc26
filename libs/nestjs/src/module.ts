import type { DynamicModule } from '@nestjs/common';
import { connect, Ledger } from '#engine';
import { CronledgerHealth } from './health.js';
import { containerTokens, type HostModule, hostModules } from './host.js';
import {
  checkOptions,
  connectionOf,
  type CronledgerAsyncOptions,
  type CronledgerOptions,
} from './options.js';
import { Runner } from './runner.js';

const OPTIONS = Symbol('CronledgerOptions');

/* eslint-disable @typescript-eslint/no-extraneous-class -- Nest knows a module by its class */

/** Holds the connection. Being global, it is closed after every other module's last hook. */
class ConnectionModule {}

/** Provides `Ledger` and `CronledgerHealth` to the whole application, and runs its decorators. */
export class CronledgerModule {
  static forRoot(options: CronledgerOptions = {}): DynamicModule {
    return CronledgerModule.forRootAsync({ useFactory: () => options });
  }

  static forRootAsync(options: CronledgerAsyncOptions): DynamicModule {
    return {
      module: CronledgerModule,
      global: true,
      imports: [connectionModule(options)],
      providers: [
        {
          provide: Runner,
          useFactory: createRunner,
          inject: [Ledger, OPTIONS, ...containerTokens()],
        },
        {
          provide: CronledgerHealth,
          useFactory: (ledger: Ledger, runner: Runner) => new CronledgerHealth(ledger, runner),
          inject: [Ledger, Runner],
        },
      ],
      exports: [CronledgerHealth],
    } as DynamicModule;
  }
}

function connectionModule({
  imports,
  inject = [],
  useFactory,
}: CronledgerAsyncOptions): DynamicModule {
  const readOptions = async (...dependencies: never[]): Promise<CronledgerOptions> =>
    checkOptions(await useFactory(...dependencies));
  const open = (options: CronledgerOptions): Promise<Ledger> => connect(connectionOf(options));
  const closer = (ledger: Ledger): object => ({ onApplicationShutdown: () => ledger.close() });
  return {
    module: ConnectionModule,
    global: true,
    imports: imports ?? [],
    providers: [
      { provide: OPTIONS, useFactory: readOptions, inject },
      { provide: Ledger, useFactory: open, inject: [OPTIONS] },
      { provide: Symbol('closer'), useFactory: closer, inject: [Ledger] },
    ],
    exports: [OPTIONS, Ledger],
  } as DynamicModule;
}

function createRunner(
  ledger: Ledger,
  options: CronledgerOptions,
  ...containers: (Map<string, HostModule> | undefined)[]
): Runner {
  const modules = hostModules(containers);
  // Nest has no hook before onModuleDestroy, and calls that on the nearest module first. Nearer than
  // the root, this one starts when all providers are ready, and drains while they still are.
  for (const module of modules) if (module.metatype === CronledgerModule) module.distance = -1;
  return new Runner(ledger, options, modules);
}
