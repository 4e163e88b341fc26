import { dirname } from 'node:path';
import type TypeScript from 'typescript';

// Those that change what the code does. The rest are about checking it, or where it is written.
const HONOURED = [
  'experimentalDecorators',
  'emitDecoratorMetadata',
  'verbatimModuleSyntax',
  'strict',
  'strictNullChecks',
  'baseUrl',
  'paths',
  'pathsBasePath',
  'jsx',
  'jsxFactory',
  'jsxFragmentFactory',
  'jsxImportSource',
];

export interface ProjectConfig {
  found: boolean;
  options: TypeScript.CompilerOptions;
  /** Ambient declarations, which may hold a `const enum` that no file imports. */
  declarations: string[];
}

/** The compiler's settings for a module, from the nearest tsconfig.json. */
export function readConfig(
  ts: typeof TypeScript,
  module: string,
  files: Pick<TypeScript.ParseConfigHost, 'readFile' | 'fileExists'>,
): ProjectConfig {
  const path = ts.findConfigFile(dirname(module), files.fileExists);
  const host = { ...ts.sys, ...files, onUnRecoverableConfigFileDiagnostic: (): void => undefined };
  const config = path ? ts.getParsedCommandLineOfConfigFile(path, {}, host) : undefined;
  const given = config?.options ?? {
    experimentalDecorators: true,
    emitDecoratorMetadata: true,
    useDefineForClassFields: false,
  };
  const { ES2022 } = ts.ScriptTarget;
  return {
    found: config !== undefined,
    declarations: config?.fileNames.filter((name) => /\.d\.[cm]?ts$/.test(name)) ?? [],
    options: {
      ...Object.fromEntries(Object.entries(given).filter(([name]) => HONOURED.includes(name))),
      useDefineForClassFields: given.useDefineForClassFields ?? (given.target ?? ES2022) >= ES2022,
      // Node 20 has no decorators, `accessor` or `using`.
      target: ES2022,
      module: ts.ModuleKind.Preserve,
      moduleResolution: ts.ModuleResolutionKind.Bundler,
      moduleDetection: ts.ModuleDetectionKind.Force,
      resolveJsonModule: false,
      preserveConstEnums: true,
      removeComments: true,
      sourceMap: true,
      noCheck: true,
      noLib: true,
      types: [],
    },
  };
}
