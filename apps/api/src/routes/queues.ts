import { limitChanges } from '#engine';
import { route, type Route } from '../route.js';
import * as shapes from '../shapes.js';

export const queueRoutes: Route[] = [
  route({
    id: 'getQueue',
    method: 'get',
    path: '/v1/queues/{name}',
    summary: "Read a queue's limits",
    result: shapes.limits,
    call: (ledger, { name }) => ledger.queues.limits(name),
  }),
  route({
    id: 'limitQueue',
    method: 'patch',
    path: '/v1/queues/{name}',
    summary: "Set a queue's limits; null removes one",
    body: limitChanges,
    result: shapes.limits,
    call: (ledger, { name, body }) => ledger.queues.limits(name, body),
  }),
];
