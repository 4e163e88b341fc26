import nodeModule from 'node:module';
import { CronledgerError } from '#core';

declare const __webpack_require__: unknown;

const THIS_FILE = /\/libs\/engine\/src\/package-require\.(c?js|ts)(\?|$)/;

const HOW_TO_MARK =
  'Install it beside the bundle and mark it external: --external:cronledger for esbuild, ' +
  'externals: [/^cronledger(\\/|$)/] for webpack';

/**
 * A `require` for the package's own files and dependencies, which bundlers do not follow.
 * In a bundle there are none to load, and the error says that `feature` needs them.
 */
export function packageRequire(feature: string): NodeJS.Require {
  // esbuild leaves this undefined or gives the bundle's own. Webpack writes in the original.
  const url = import.meta.url as string | undefined;
  if (url === undefined || !THIS_FILE.test(url) || typeof __webpack_require__ === 'function') {
    const cause = `${feature} needs cronledger's own files, but cronledger has been bundled`;
    throw new CronledgerError('NotAllowed', `${cause}. ${HOW_TO_MARK}`);
  }
  return nodeModule.createRequire(url);
}
