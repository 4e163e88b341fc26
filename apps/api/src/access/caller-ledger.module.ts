import { type DynamicModule, Global, Module } from '@nestjs/common';
import type { WorkKind } from '#core';
import { Ledger } from '#engine';
import { OWN_LEDGER } from '#runtime/application';

/** Provides the `Ledger` that controllers inject, which does only what callers are allowed. */
@Global()
@Module({})
export class CallerLedgerModule {
  static register(allowed: WorkKind[]): DynamicModule {
    const useFactory = (ledger: Ledger): Ledger => ledger.allowing(allowed);
    return {
      module: CallerLedgerModule,
      providers: [{ provide: Ledger, inject: [OWN_LEDGER], useFactory }],
      exports: [Ledger],
    };
  }
}
