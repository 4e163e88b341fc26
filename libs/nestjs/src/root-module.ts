import { ConsoleLogger, type DynamicModule, type Type } from '@nestjs/common';
import { MODULE_METADATA } from '@nestjs/common/constants.js';
import { NestFactory } from '@nestjs/core';
import { invalid, messageOf, quote } from '#core';
import { type Hosted, loadHandlers, loadModule } from '#engine';
import type { Explorer } from './explorer.js';
import { markHandlerProcess } from './handler-process.js';
import { EXPLORER } from './tokens.js';

const NOT_MAIN = 'name the file that declares the module, such as app.module.js, not main.js';

/** Boots the module that a file exports, as the application of a handler's process. */
export function bootRootModule(path: string): Promise<Hosted> {
  let allowed = 0;
  const stray = new Promise<never>((_resolve, reject) => {
    markHandlerProcess(async () => {
      if (allowed-- > 0) return;
      reject(invalid(`it starts an application when it is loaded; ${NOT_MAIN}`));
      // Held until the process exits, or it would go on to listen on the parent's port.
      await new Promise(() => undefined);
    });
  });
  const load = async (): Promise<Hosted> => {
    const module = await moduleIn(await loadModule(path));
    allowed = 1;
    const hosted = await boot(module);
    allowed = Infinity;
    return hosted;
  };
  return Promise.race([load(), stray]);
}

async function boot(module: Type | DynamicModule): Promise<Hosted> {
  const app = await NestFactory.createApplicationContext(module, {
    abortOnError: false,
    // What a handler logs is kept as its attempt's output, which is no terminal.
    logger: new ConsoleLogger({ colors: false }),
  }).catch((error: unknown) => {
    throw invalid(`its module cannot start: ${messageOf(error)}`);
  });
  const explorer = await app.resolve<Explorer>(EXPLORER).catch(() => {
    throw invalid('its module does not import CronledgerModule');
  });
  const handlers = await loadHandlers(explorer.explore().handlers);
  return { handlers, close: () => app.close() };
}

async function moduleIn(exports: Record<string, unknown>): Promise<Type | DynamicModule> {
  const names = Object.keys(exports);
  const name = names.includes('default') ? 'default' : names.length === 1 ? names[0] : undefined;
  if (names.length === 0) throw invalid(`it exports nothing; ${NOT_MAIN}`);
  if (name === undefined)
    throw invalid(`it exports ${names.map(quote).join(', ')}; make the module its default export`);
  // A dynamic module may be a promise.
  const exported = await exports[name];
  if (isModule(exported)) return exported;
  // This is how `module.exports = { AppModule }` arrives.
  if (names.length === 1 && name === 'default' && exported?.constructor === Object)
    return moduleIn(exported as Record<string, unknown>);
  throw invalid(`its export ${quote(name)} is not a Nest module; expected a class with @Module()`);
}

function isModule(value: unknown): value is Type | DynamicModule {
  if (typeof value !== 'function')
    return typeof (Object(value) as Partial<DynamicModule>).module === 'function';
  return Object.values(MODULE_METADATA).some((key) => Reflect.hasMetadata(key, value));
}
