import { z } from 'zod';
import { CronledgerError, is, loadZone, quote, readTime } from '#core';
import { route, type Route } from '../route.js';
import * as shapes from '../shapes.js';

export const windowRoutes: Route[] = [
  route({
    id: 'listWindows',
    method: 'get',
    path: '/v1/windows',
    summary: 'List windows by name',
    query: is.strict({
      at: z.optional(is.text),
      count: z.optional(is.wholeNumber(0, 200)),
    }),
    result: z.array(shapes.window),
    call: (ledger, { query: { at, count } }) =>
      ledger.windows.list({
        at: at ? new Date(readTime('at', at, loadZone('UTC'))) : undefined,
        count,
      }),
  }),
  route({
    id: 'getWindow',
    method: 'get',
    path: '/v1/windows/{name}',
    summary: 'Say whether a window or a group is open. It answers 0 replicas only when it knows so',
    result: shapes.window,
    call: (ledger, { name }) => ledger.windows.require(name),
  }),
  route({
    id: 'removeWindow',
    method: 'delete',
    path: '/v1/windows/{name}',
    summary: 'Remove a window with its jobs',
    result: shapes.removed,
    async call(ledger, { name }) {
      if (await ledger.windows.remove(name)) return { removed: name };
      throw new CronledgerError('NotFound', `no window is named ${quote(name)}`);
    },
  }),
];
