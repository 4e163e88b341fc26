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
import { Access, isCrossOrigin, SESSION_COOKIE, SESSION_MS } from '#runtime/application';
import { Public } from '../access/public.decorator.js';
import { FormInterceptor } from './form.interceptor.js';
import { signInPage } from './sign-in-page.js';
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
    return signInPage({ wrong: false });
  }

  @Post('sign-in')
  @UseInterceptors(FormInterceptor)
  signIn(@Body('token') token: unknown, @Req() request: Request, @Res() response: Response): void {
    const session =
      typeof token === 'string' && !isCrossOrigin(request) && this.access.signIn(token);
    if (!session) {
      response.status(401).send(signInPage({ wrong: true }));
      return;
    }
    const secure = request.get('origin')?.startsWith('https:');
    response
      .cookie(SESSION_COOKIE, session, {
        httpOnly: true,
        sameSite: 'lax',
        secure,
        maxAge: SESSION_MS,
      })
      .redirect(303, './');
  }

  /** Anyone else gets what they would at an unknown path. */
  @Post('sign-out')
  signOut(@Req() request: Request, @Res() response: Response): void {
    if (!this.access.rightsOf(request) || isCrossOrigin(request)) throw new NotFoundException();
    response.clearCookie(SESSION_COOKIE).redirect(303, './sign-in');
  }

  /** Some load balancers check a server with `OPTIONS /`. */
  @Options(Object.keys(METHODS))
  listMethods(@Req() { path }: Request, @Res() response: Response): void {
    const allow = METHODS[path.toLowerCase()];
    response.setHeader('content-type', 'text/plain').set({ allow }).end(allow);
  }
}
