import { createBullBoard } from '@bull-board/api';
import type { RequestHandler } from 'express';
import type { Ledger } from '#engine';
import { BoardPage } from './board-page.js';
import { BoardQueue } from './board-queue.js';

/** bull-board, read-only, on whichever queues the ledger has at each request. */
export function createBoard(ledger: Ledger): RequestHandler {
  const serverAdapter = new BoardPage();
  const uiConfig = { boardTitle: 'cronledger', miscLinks: [{ text: 'Dashboard', url: '../' }] };
  const { replaceQueues } = createBullBoard({ queues: [], serverAdapter, options: { uiConfig } });
  const router = serverAdapter.getRouter() as RequestHandler;
  return async (request, response, next) => {
    if (request.path.startsWith('/api/')) {
      const queues = await ledger.queues.inBullMq();
      replaceQueues(
        queues.map(({ queue, prefix }) => new BoardQueue(queue, { readOnlyMode: true, prefix })),
      );
    }
    router(request, response, next);
  };
}
