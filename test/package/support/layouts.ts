// The settings that `nest new` gives a project, with the other tools that the tests use.
const versioned = (range, ...names) => Object.fromEntries(names.map((name) => [name, range]));
const nest = (major, ...names) => versioned(`^${major}`, ...names.map((one) => `@nestjs/${one}`));

function layout(major, manifest, compilerOptions) {
  return {
    'package.json': {
      name: 'app',
      private: true,
      ...manifest,
      dependencies: {
        ...nest(major, 'common', 'core', 'platform-express'),
        '@nestjs/config': major === 11 ? '^4' : `^${major}`,
        'reflect-metadata': '^0.2',
        rxjs: '^7',
        zod: '^4',
      },
      devDependencies: {
        ...nest(major, 'testing'),
        ...versioned('^30', 'jest', '@types/jest'),
        '@types/node': '^24',
        esbuild: '^0.28',
        'ts-jest': '^29',
        tsx: '^4',
        ...manifest.devDependencies,
      },
    },
    'nest-cli.json': { sourceRoot: 'src', compilerOptions: { deleteOutDir: true } },
    'tsconfig.json': {
      compilerOptions: {
        module: 'nodenext',
        moduleResolution: 'nodenext',
        target: 'ES2023',
        outDir: './dist',
        declaration: true,
        sourceMap: true,
        isolatedModules: true,
        esModuleInterop: true,
        experimentalDecorators: true,
        emitDecoratorMetadata: true,
        skipLibCheck: true,
        strict: true,
        ...compilerOptions,
      },
    },
    'tsconfig.build.json': {
      extends: './tsconfig.json',
      compilerOptions: { rootDir: './src' },
      include: ['src'],
      exclude: ['**/*spec.ts'],
    },
  };
}

const jest = {
  rootDir: 'src',
  testEnvironment: 'node',
  testRegex: '.*\\.spec\\.ts$',
  moduleFileExtensions: ['js', 'json', 'ts'],
  transform: { '^.+\\.(t|j)s$': 'ts-jest' },
};

export const LAYOUTS = {
  11: layout(11, {
    scripts: { build: 'nest build', test: 'jest' },
    devDependencies: { ...nest(11, 'cli'), 'ts-loader': '^9', pnpm: '^10', typescript: '^5' },
    jest,
  }),
  // Nest 12 is ES modules only, which Jest on Node 20 can load only from other ES modules.
  12: layout(
    12,
    {
      type: 'module',
      scripts: {
        build: 'tsc -p tsconfig.build.json',
        test: 'NODE_OPTIONS=--experimental-vm-modules jest',
      },
      devDependencies: { typescript: '~6.0' },
      jest: {
        ...jest,
        extensionsToTreatAsEsm: ['.ts'],
        moduleNameMapper: { '^(\\./.*)\\.js$': ['$1.js', '$1.ts'] },
        transform: { '\\.ts$': ['ts-jest', { useESM: true }] },
      },
    },
    { rootDir: '.', types: ['node', 'jest'] },
  ),
};
