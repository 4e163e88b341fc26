import {
  type CanActivate,
  type ExecutionContext,
  Injectable,
  NotFoundException,
} from '@nestjs/common';
import type { Request } from 'express';
import { Access } from '#runtime/application';

/** A server with no token has no sign-in. Nor has `/sign-in/`, as the redirects are relative. */
@Injectable()
export class SignInGuard implements CanActivate {
  constructor(private readonly access: Access) {}

  canActivate(context: ExecutionContext): true {
    const { path } = context.switchToHttp().getRequest<Request>();
    if (!this.access.needsToken || /.\/$/.test(path)) throw new NotFoundException();
    return true;
  }
}
