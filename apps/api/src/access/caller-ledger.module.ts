import { type DynamicModule, Global, Module, Scope } from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import type { Request } from 'express';
import type { WorkKind } from '#core';
import { Ledger } from '#engine';
import { isCrossOrigin, OWN_LEDGER } from '#runtime/application';

/**
 * Provides the `Ledger` that controllers inject. It does only what callers are allowed, and records
 * where each request came from. Whatever outlives a request injects `OWN_LEDGER` instead.
 */
@Global()
@Module({})
export class CallerLedgerModule {
  static register(allowed: WorkKind[]): DynamicModule {
    const useFactory = (ledger: Ledger, request: Request): Ledger =>
      ledger.allowing(allowed, isFromDashboard(request) ? 'the dashboard' : 'the HTTP API');
    return {
      module: CallerLedgerModule,
      providers: [
        { provide: Ledger, scope: Scope.REQUEST, inject: [OWN_LEDGER, REQUEST], useFactory },
      ],
      exports: [Ledger],
    };
  }
}

/** A browser names the page's origin in every write, and no other page of this origin writes. */
function isFromDashboard(request: Request): boolean {
  return request.headers.origin !== undefined && !isCrossOrigin(request);
}
