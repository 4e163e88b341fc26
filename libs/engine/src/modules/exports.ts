import { isModuleNamespaceObject } from 'node:util/types';

export type Exports = Record<string, unknown>;

/** Whether it is an ES module, or one that a compiler has turned into CommonJS. */
function isEsModule(loaded: unknown): loaded is Exports {
  return isModuleNamespaceObject(loaded) || (Object(loaded) as Exports).__esModule === true;
}

/** Node's `import` of compiled CommonJS gives the whole module as the default export. */
function unwrap(loaded: Exports): Exports {
  return isEsModule(loaded.default) ? loaded.default : loaded;
}

/** A module's exports as its source names them. Plain `module.exports` is the default export. */
export function exportsOf(loaded: unknown): Exports {
  if (!isEsModule(loaded)) return { default: loaded };
  const { __esModule: _marker, 'module.exports': _whole, ...exports } = unwrap(loaded);
  return exports;
}

/** What an `import` statement sees. It is a live view, as in a cycle the names are filled in later. */
export function importView(loaded: unknown): object {
  if (Object(loaded) !== loaded) return { __esModule: true, default: loaded };
  return new Proxy(loaded as Exports, {
    get(module, name: string): unknown {
      if (name === '__esModule') return true;
      if (!isEsModule(module)) return name === 'default' ? module : module[name];
      if (name === 'default') return unwrap(module).default ?? module.default ?? module;
      // Node finds only some of the names that CommonJS exports.
      return name in module || name === 'then'
        ? module[name]
        : (module.default as Exports | undefined)?.[name];
    },
  });
}
