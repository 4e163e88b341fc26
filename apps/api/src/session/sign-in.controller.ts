import {
  Body,
  Controller,
  Get,
  NotFoundException,
  Options,
  Post,
  Req,
  Res,
  UseGuards,
  UseInterceptors,
} from '@nestjs/common';
import type { Request, Response } from 'express';
import { messageOf } from '#core';
import { Access, isCrossOrigin } from '#runtime/application';
import { Public } from '../access/public.decorator.js';
import { FormInterceptor } from './form.interceptor.js';
import { signInPage, stillSignedInPage } from './pages.js';
import { SignInGuard } from './sign-in.guard.js';

const METHODS: Record<string, string> = {
  '/': 'GET, HEAD',
  '/sign-in': 'GET, HEAD, POST',
  '/sign-out': 'POST',
};

/**
 * Lets a browser swap the token for a cookie, as it cannot send a header when following a link.
 * Redirects are relative, as a proxy may serve all this under a path.
 */
@Controller()
@Public()
@UseGuards(SignInGuard)
export class SignInController {
  constructor(private readonly access: Access) {}

  @Get('sign-in')
  showForm(): string {
    return signInPage();
  }

  @Post('sign-in')
  @UseInterceptors(FormInterceptor)
  async signIn(
    @Body('token') token: unknown,
    @Req() request: Request,
    @Res() response: Response,
  ): Promise<void> {
    try {
      const isOwnForm = typeof token === 'string' && !isCrossOrigin(request);
      const cookies = isOwnForm && (await this.access.signIn(request, token));
      if (cookies) response.append('set-cookie', cookies).redirect(303, destinationOf(request));
      else response.status(401).send(signInPage('That is not this server’s token.'));
    } catch (error) {
      response.status(503).send(signInPage(`No session could be started: ${messageOf(error)}`));
    }
  }

  /** Another site's page gets what it would at an unknown path. */
  @Post('sign-out')
  async signOut(@Req() request: Request, @Res() response: Response): Promise<void> {
    const outage = this.access.outageOf(request);
    // A browser whose session has ended already is sent to the form too.
    const mayAsk = this.access.rightsOf(request) ?? outage ?? request.get('origin');
    if (!mayAsk || isCrossOrigin(request)) throw new NotFoundException();
    const cookies = outage?.detail ?? (await this.access.signOut(request).catch(messageOf));
    if (typeof cookies === 'string') response.status(503).send(stillSignedInPage(cookies));
    else response.append('set-cookie', cookies).redirect(303, './sign-in');
  }

  /** Some load balancers check a server with `OPTIONS /`. */
  @Options(Object.keys(METHODS))
  listMethods(@Req() { path }: Request, @Res() response: Response): void {
    const allow = METHODS[path.toLowerCase()];
    response.setHeader('content-type', 'text/plain').set({ allow }).end(allow);
  }
}

/** The dashboard's own addresses are fragments, which the browser keeps by itself. */
function destinationOf({ query: { next } }: Request): string {
  return typeof next === 'string' && /^queues([/?]|$)/.test(next) ? `./${next}` : './';
}
