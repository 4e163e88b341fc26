// A process that boots a worker's `rootModule`, and runs its isolated handlers.
import { hostHandlers } from '#engine';
import { bootRootModule } from '../root-module.js';

hostHandlers(bootRootModule);
