import { Injectable, type NestMiddleware } from '@nestjs/common';
import type { RequestHandler } from 'express';
import { Ledger } from '#engine';
import { Access } from '#runtime/application';
import { whenAdmitted } from '../access/when-admitted.js';
import { ProblemException } from '../common/problem.exception.js';

export const BOARD_PATH = '/queues';

const ONLY_READS = {
  status: 405,
  code: 'NotAllowed',
  detail: 'this board only reads; act through the dashboard or the API',
};

/** bull-board, read-only, on whichever queues the ledger has at each request. Loaded on first use. */
@Injectable()
export class QueueBoardMiddleware implements NestMiddleware {
  readonly use: RequestHandler;
  #loading: Promise<RequestHandler> | undefined;

  constructor(access: Access, ledger: Ledger) {
    this.use = whenAdmitted(access, async (request, response, next) => {
      if (request.method !== 'GET' && request.method !== 'HEAD')
        throw new ProblemException(ONLY_READS);
      const board = await (this.#loading ??= load(ledger));
      await board(request, response, next);
    });
  }
}

async function load(ledger: Ledger): Promise<RequestHandler> {
  const [{ createBullBoard }, { BullMQAdapter }, { ExpressAdapter }] = await Promise.all([
    import('@bull-board/api'),
    import('@bull-board/api/bullMQAdapter'),
    import('@bull-board/express'),
  ]);
  const serverAdapter = new ExpressAdapter().setBasePath(BOARD_PATH);
  const uiConfig = { boardTitle: 'cronledger', miscLinks: [{ text: 'Dashboard', url: '/' }] };
  const { replaceQueues } = createBullBoard({ queues: [], serverAdapter, options: { uiConfig } });
  const router = serverAdapter.getRouter() as RequestHandler;
  return async (request, response, next) => {
    if (request.path.startsWith('/api/')) {
      const queues = await ledger.queues.inBullMq();
      replaceQueues(
        queues.map(({ queue, prefix }) => new BullMQAdapter(queue, { readOnlyMode: true, prefix })),
      );
    }
    router(request, response, next);
  };
}
