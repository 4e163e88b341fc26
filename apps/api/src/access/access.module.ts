import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { CrossOriginGuard, HostGuard, ReadOnlyGuard, TokenGuard } from './access.guards.js';

/** Guards every controller that is not `@Public()`, in this order. */
@Module({
  providers: [
    { provide: APP_GUARD, useClass: TokenGuard },
    { provide: APP_GUARD, useClass: ReadOnlyGuard },
    { provide: APP_GUARD, useClass: HostGuard },
    { provide: APP_GUARD, useClass: CrossOriginGuard },
  ],
})
export class AccessModule {}
