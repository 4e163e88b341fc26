// A process that loads a worker's module of handlers, and runs the isolated ones.
import { hostHandlers } from '../processes/host-handlers.js';
import { loadHandlers } from '../worker/load-handlers.js';

hostHandlers(async (path) => ({ handlers: await loadHandlers(path) }));
