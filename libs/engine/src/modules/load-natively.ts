import { createRequire } from 'node:module';
import { extname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { mainProgram } from '../processes/inheritance.js';
import { isCommonJs, isTypeScript } from './module-format.js';

/**
 * Loads a module as the program itself would: through Node, its loaders and its cache.
 * Resolves to nothing if they are not able to.
 */
export async function loadNatively(path: string): Promise<{ loaded: unknown } | undefined> {
  const require = createRequire(path);
  const cached = require.cache[require.resolve(path)];
  if (cached?.loaded) return { loaded: cached.exports };

  // The hooks of ts-node and its like are found nowhere else. Jest's `require` has none, not even for JavaScript.
  const hooks = (require as { extensions?: object }).extensions ?? {};
  const hooked = extname(path) in hooks || !('.js' in hooks);
  const typescript = isTypeScript(path);
  if (typescript && !hooked && onlyStripsTypes()) return undefined;
  try {
    if ((hooked || !typescript) && isCommonJs(path)) return { loaded: require(path) };
  } catch (error) {
    if (!isLoaderFailure(error)) throw error;
    // Only `import` can wait for a top-level await.
    if (!(Object(error) as NodeJS.ErrnoException).code?.startsWith('ERR_REQUIRE_'))
      return undefined;
  }
  try {
    return { loaded: await import(/* webpackIgnore: true */ pathToFileURL(path).href) };
  } catch (error) {
    if (!isLoaderFailure(error)) throw error;
    return undefined;
  }
}

// Node's own type stripping ignores tsconfig.json, so it is used only where the program relies on it.
function onlyStripsTypes(): boolean {
  return (
    Boolean((process.features as { typescript?: unknown }).typescript) &&
    !isTypeScript(mainProgram())
  );
}

const FAILURE_NAME = /^(SyntaxError|ReferenceError|TypeError|TransformError)$/;
const FAILURE_CODE = /MODULE|^ERR_(REQUIRE|UNSUPPORTED|PACKAGE)_/;

/** Whether another loader may do better, as opposed to the module having thrown. */
function isLoaderFailure(error: unknown): boolean {
  const { name, code } = Object(error) as { name?: unknown; code?: unknown };
  return (
    FAILURE_NAME.test(String(name)) ||
    FAILURE_CODE.test(String(code)) ||
    'diagnosticCodes' in Object(error)
  );
}
