import { packageRequire } from '../package-require.js';

const PURPOSES = {
  watchdog: 'running commands',
  'handler-host': 'running a handler in a child process',
  'nest-host': 'worker.rootModule',
};

/** The built file of one of the programs that a worker starts. */
export function programPath(name: keyof typeof PURPOSES): string {
  return packageRequire(PURPOSES[name]).resolve(`#programs/${name}.js`);
}
