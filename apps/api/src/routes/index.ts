import type { Route } from '../route.js';
import { operationRoutes } from './operations.js';
import { queueRoutes } from './queues.js';
import { runRoutes } from './runs.js';
import { scheduleRoutes } from './schedules.js';
import { windowRoutes } from './windows.js';

/** The first match wins, so in each list a path that ends in a name comes after the longer ones. */
export const ROUTES: Route[] = [
  ...operationRoutes,
  ...runRoutes,
  ...scheduleRoutes,
  ...windowRoutes,
  ...queueRoutes,
];
