import { Controller, Get, Req } from '@nestjs/common';
import type { Request } from 'express';
import { Access, type Rights } from '#runtime/application';

/** Tells the dashboard which buttons to show. */
@Controller('session')
export class SessionController {
  constructor(private readonly access: Access) {}

  @Get()
  getSession(@Req() request: Request): { rights?: Rights; signedIn: boolean } {
    return { rights: this.access.rightsOf(request), signedIn: this.access.needsToken };
  }
}
