import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request } from 'express';
import { Access, type Problem } from '#runtime/application';
import { ProblemException } from '../common/problem.exception.js';
import { Public } from './public.decorator.js';

/** The rules are in `Access`, as `/metrics` has the same ones in a process with no API. */
@Injectable()
abstract class AccessGuard implements CanActivate {
  constructor(
    protected readonly access: Access,
    private readonly reflector: Reflector,
  ) {}

  canActivate(context: ExecutionContext): true {
    if (this.reflector.get<true | undefined>(Public.KEY, context.getClass())) return true;
    const refusal = this.refusal(context.switchToHttp().getRequest<Request>());
    if (refusal) throw new ProblemException(refusal);
    return true;
  }

  protected abstract refusal(request: Request): Problem | undefined;
}

/** Asks for a token, or a browser's session, if the server has one. */
@Injectable()
export class TokenGuard extends AccessGuard {
  protected refusal(request: Request): Problem | undefined {
    return this.access.tokenRefusal(request);
  }
}

/** Lets the read-only token only read. */
@Injectable()
export class ReadOnlyGuard extends AccessGuard {
  protected refusal(request: Request): Problem | undefined {
    return this.access.readOnlyRefusal(request);
  }
}

/** Without a token, refuses any host name but loopback's. */
@Injectable()
export class HostGuard extends AccessGuard {
  protected refusal(request: Request): Problem | undefined {
    return this.access.hostRefusal(request);
  }
}

/** Refuses what another site's page makes a browser send. */
@Injectable()
export class CrossOriginGuard extends AccessGuard {
  protected refusal(request: Request): Problem | undefined {
    return this.access.crossOriginRefusal(request);
  }
}
