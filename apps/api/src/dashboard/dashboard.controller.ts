import { Controller, Get, Next, Req, Res } from '@nestjs/common';
import type { NextFunction, Request, Response } from 'express';
import { Access } from '#runtime/application';
import { Public } from '../access/public.decorator.js';
import { wantsPage } from '../common/page.js';

@Controller()
@Public()
export class DashboardController {
  constructor(private readonly access: Access) {}

  /** Sends a browser with no session to the form. Other requests go on to the dashboard's files. */
  @Get()
  askToSignIn(
    @Req() request: Request,
    @Res() response: Response,
    @Next() next: NextFunction,
  ): void {
    const isStranger = this.access.tokenRefusal(request)?.status === 401;
    if (request.path === '/' && wantsPage(request) && isStranger) response.redirect('./sign-in');
    else next();
  }
}
