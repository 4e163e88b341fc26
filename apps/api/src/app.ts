import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import express, { type Express, type Request, type RequestHandler } from 'express';
import { invalid, is, type Logger, refuseLongNumbers } from '#core';
import type { Ledger } from '#engine';
import { type Access, sendProblem } from '#runtime/application';
import { answerErrors } from './errors.js';
import { openApi } from './openapi.js';
import { BOARD_PATH, queueBoard } from './queue-board.js';
import { Answer, type Route } from './route.js';
import { ROUTES } from './routes/index.js';
import { signIn } from './sign-in.js';

const MAX_BODY = '1mb';

// Nothing is loaded from elsewhere, no text becomes a script, and no other page may frame these.
const POLICY =
  "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; frame-ancestors 'none'";

const DASHBOARD = dirname(createRequire(import.meta.url).resolve('#dashboard/index.html'));

export function createApp(ledger: Ledger, access: Access, logger: Logger): Express {
  const app = express().disable('x-powered-by').disable('etag');
  app.use((_request, response, next) => {
    response
      .setHeader('content-security-policy', POLICY)
      .setHeader('referrer-policy', 'same-origin');
    next();
  });
  app.use(signIn(access));
  app.use((request, response, next) => {
    const refusal = access.refusal(request);
    if (refusal) sendProblem(response, refusal.status, refusal.code, refusal.detail);
    else next();
  });

  app.get('/session', (request, response) =>
    response.json({ rights: access.rightsOf(request), signedIn: access.needsToken }),
  );
  app.use(BOARD_PATH, queueBoard(ledger));
  let document: object | undefined;
  app.get('/openapi.json', (_request, response) => response.json((document ??= openApi(ROUTES))));
  // Whatever the content type, as curl's default is a form's. Browsers were dealt with above.
  app.use('/v1', express.json({ limit: MAX_BODY, type: () => true, reviver: refuseLongNumbers }));
  for (const route of ROUTES) app[route.method](patternOf(route), handlerOf(route, ledger));
  app.use(express.static(DASHBOARD));
  app.use((request, response) =>
    sendProblem(response, 404, 'NotFound', `there is no ${request.method} here; see /openapi.json`),
  );
  return app.use(answerErrors(logger));
}

/** A name may hold slashes, encoded or not. */
function patternOf({ path }: Route): string {
  return path.replace(/\{\w+\}/, '*name');
}

function handlerOf(route: Route, ledger: Ledger): RequestHandler {
  return async (request: Request, response) => {
    if (!route.body && Object.keys(Object(request.body) as object).length > 0)
      throw invalid('this operation takes no body');
    const answer = await route.call(ledger, {
      name: [request.params.name ?? []].flat().join('/'),
      query: is.parse(route.query, request.query),
      body: (request.body ?? {}) as never,
      header: (name) => request.get(name),
    });
    const { status, body, location } =
      answer instanceof Answer ? (answer as Answer<unknown>) : new Answer(200, answer);
    if (location) response.location(location);
    response.status(status).json(body);
  };
}
