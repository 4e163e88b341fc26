import { project } from './journal.js';
import { mainOf, startNode, storeFlags } from './processes.js';
import { createWorld } from './world.js';

/** A ledger, a project folder, and the means to start producers and workers on them. */
export async function cluster() {
  const world = await createWorld();
  const folder = project();
  const start = (app, ...flags) => startNode([mainOf(app), ...storeFlags(world), ...flags], folder);
  const startWorker = async (...flags) => {
    const worker = start('worker', '--handlers', 'handlers.ts', ...flags);
    await worker.logged('working');
    return worker;
  };
  return { world, ...folder, start, startWorker };
}
