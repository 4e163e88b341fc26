// The build replaces this module with its value, so that the version travels with a bundle.
import { createRequire } from 'node:module';

export const { version: VERSION } = createRequire(import.meta.url)('#package.json') as {
  version: string;
};
