import { createRequire } from 'node:module';

/** `require` as this package has it. A bundler leaves out what is loaded through it. */
export function ownRequire(): NodeJS.Require {
  return createRequire(import.meta.url);
}
