import { ConfigurableModuleBuilder, type Provider } from '@nestjs/common';
import { connect, Ledger, testWorkerOf } from '#engine';
import { checkOptions, connectionOf, type CronledgerOptions } from './options.js';
import { CRONLEDGER_OPTIONS } from './tokens.js';

const providers: Provider[] = [
  {
    provide: Ledger,
    inject: [CRONLEDGER_OPTIONS],
    useFactory: (options: CronledgerOptions): Promise<Ledger> => {
      checkOptions(options);
      return connect(connectionOf(options));
    },
  },
  {
    provide: Symbol.for('cronledger.nestjs.closer'),
    inject: [Ledger],
    // A test ledger is closed by the test that made it.
    useFactory: (ledger: Ledger): object =>
      testWorkerOf(ledger) ? {} : { onApplicationShutdown: () => ledger.close() },
  },
];

const { ConfigurableModuleClass } = new ConfigurableModuleBuilder<CronledgerOptions>({
  optionsInjectionToken: CRONLEDGER_OPTIONS,
})
  .setFactoryMethodName('createCronledgerOptions')
  .setExtras(undefined as unknown, (definition) => ({
    ...definition,
    global: true,
    providers: [...(definition.providers ?? []), ...providers],
    exports: [CRONLEDGER_OPTIONS, Ledger],
  }))
  .build();

/** Holds the options and the connection. Being global, it is closed after every other module's last hook. */
export class ConnectionModule extends ConfigurableModuleClass {}
