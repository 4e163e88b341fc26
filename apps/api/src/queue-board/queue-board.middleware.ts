import { Inject, Injectable, type NestMiddleware } from '@nestjs/common';
import type { NextFunction, Request, RequestHandler, Response } from 'express';
import { messageOf } from '#core';
import type { Ledger } from '#engine';
import { Access, OWN_LEDGER } from '#runtime/application';
import { alert, formPage, rootOf, wantsPage } from '../common/page.js';
import { ProblemException } from '../common/problem.exception.js';

export const BOARD_PATH = '/queues';

const ONLY_READS = {
  status: 405,
  code: 'NotAllowed',
  detail: 'this board only reads; act through the dashboard or the API',
};

/** Lets readers through to bull-board, which is loaded on first use. */
@Injectable()
export class QueueBoardMiddleware implements NestMiddleware {
  #loading: Promise<RequestHandler> | undefined;

  constructor(
    private readonly access: Access,
    @Inject(OWN_LEDGER) private readonly ledger: Ledger,
  ) {}

  async use(request: Request, response: Response, next: NextFunction): Promise<void> {
    const refusal = this.access.refusal(request);
    const isPage = wantsPage(request);
    const outage = isPage && (await this.#outage(request));
    if (outage) tellOfOutage(request, response, outage);
    else if (isPage && refusal?.status === 401) askToSignIn(request, response);
    else if (refusal) throw new ProblemException(refusal);
    else if (request.method !== 'GET' && request.method !== 'HEAD')
      throw new ProblemException(ONLY_READS);
    else {
      this.#loading ??= import('./board.js').then(({ createBoard }) => createBoard(this.ledger));
      const board = await this.#loading;
      await board(request, response, next);
    }
  }

  /** In an outage, bull-board would say that there are no queues. */
  async #outage(request: Request): Promise<string | undefined> {
    if (this.access.refusal(request)) return this.access.outageOf(request)?.detail;
    return this.ledger.ping().then(() => undefined, messageOf);
  }
}

function askToSignIn(request: Request, response: Response): void {
  const next = encodeURIComponent(request.originalUrl.slice(1));
  response.redirect(`${rootOf(request)}sign-in?next=${next}`);
}

function tellOfOutage(request: Request, response: Response, why: string): void {
  const form = `<form action="${rootOf(request)}">
  <h1>The queues cannot be read</h1>
  ${alert(why)}
  <p>This page tries again every few seconds.</p>
  <button>Go to the dashboard</button>
</form>`;
  response.status(503).set('refresh', '3').send(formPage('Queues', form));
}
