import type { DynamicModule, Provider } from '@nestjs/common';
import {
  ApplicationConfig,
  DiscoveryModule,
  DiscoveryService,
  ModulesContainer,
} from '@nestjs/core';
import { Ledger } from '#engine';
import { ConnectionModule } from './connection-module.js';
import { Explorer } from './explorer.js';
import { announceApplication } from './handler-process.js';
import { CronledgerHealth } from './health.js';
import type {
  CronledgerAsyncOptions,
  CronledgerClassOptions,
  CronledgerOptions,
} from './options.js';
import { Runner } from './runner.js';
import { runProvider } from './scope.js';
import { CRONLEDGER_OPTIONS, CRONLEDGER_RUN, EXPLORER } from './tokens.js';

type AsyncOptions = Parameters<typeof ConnectionModule.registerAsync>[0];

/** Provides `Ledger` and `CronledgerHealth` to the whole application, and runs its decorators. */
// eslint-disable-next-line @typescript-eslint/no-extraneous-class -- Nest knows a module by its class
export class CronledgerModule {
  /** Import it once, in the root module. It is global. */
  static forRoot(options: CronledgerOptions = {}): DynamicModule {
    return around(ConnectionModule.register(options));
  }

  /** As `forRoot`, with options that come from other providers, such as a `ConfigService`. */
  static forRootAsync(options: CronledgerAsyncOptions | CronledgerClassOptions): DynamicModule {
    return around(ConnectionModule.registerAsync(options as AsyncOptions));
  }
}

const providers: Provider[] = [
  runProvider,
  {
    provide: EXPLORER,
    inject: [DiscoveryService, ApplicationConfig, CRONLEDGER_OPTIONS],
    useFactory: (...dependencies: ConstructorParameters<typeof Explorer>) =>
      new Explorer(...dependencies),
  },
  {
    provide: Runner,
    inject: [ModulesContainer, Ledger, CRONLEDGER_OPTIONS, EXPLORER],
    useFactory: createRunner,
  },
  {
    provide: CronledgerHealth,
    inject: [Ledger, Runner],
    useFactory: (ledger: Ledger, runner: Runner) => new CronledgerHealth(ledger, runner),
  },
];

function around(connection: DynamicModule): DynamicModule {
  return {
    module: CronledgerModule,
    global: true,
    imports: [connection, DiscoveryModule],
    providers,
    exports: [CronledgerHealth, CRONLEDGER_RUN],
  };
}

async function createRunner(
  modules: ModulesContainer,
  ...dependencies: ConstructorParameters<typeof Runner>
): Promise<Runner> {
  await announceApplication();
  // Nest has no hook before onModuleDestroy, and calls that on the nearest module first. Nearer than
  // the root, this one starts when all providers are ready, and drains while they still are.
  for (const module of modules.values())
    if (module.metatype === CronledgerModule) module.distance = -1;
  return new Runner(...dependencies);
}
