import type { RequestHandler } from 'express';
import type { Ledger } from '#engine';
import { sendProblem } from '#runtime/application';

export const BOARD_PATH = '/queues';

/** bull-board, read-only, on whichever queues the ledger has at each request. Loaded on first use. */
export function queueBoard(ledger: Ledger): RequestHandler {
  let loading: Promise<RequestHandler> | undefined;
  return async (request, response, next) => {
    if (request.method === 'GET' || request.method === 'HEAD')
      await (
        await (loading ??= load(ledger))
      )(request, response, next);
    else
      sendProblem(
        response,
        405,
        'NotAllowed',
        'this board only reads; act through the dashboard or the API',
      );
  };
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
