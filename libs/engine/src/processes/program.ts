import { createRequire } from 'node:module';

/** The built file of one of the programs that a worker starts. */
export function programPath(name: 'watchdog' | 'handler-host' | 'nest-host'): string {
  return createRequire(import.meta.url).resolve(`#programs/${name}.js`);
}
