// Imports point one way, toward core.
const MAY_IMPORT = {
  core: [],
  formats: ['core'],
  redis: ['core'],
  engine: ['core', 'redis'],
  nestjs: ['core', 'engine'],
  testing: ['core', 'redis', 'engine'],
  runtime: ['core', 'redis', 'engine'],
};

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

export default {
  forbidden: [
    ...Object.entries(MAY_IMPORT).map(([library, allowed]) =>
      forbid(
        `layer-${library}`,
        { path: `^libs/${library}/` },
        { path: '^(apps|libs)/', pathNot: `^libs/(${[library, ...allowed].join('|')})/` },
      ),
    ),
    forbid(
      'only-the-cli-imports-apps',
      { path: '^apps/(?!cli/)([^/]+)/' },
      { path: '^apps/', pathNot: '^apps/$1/' },
    ),
    forbid(
      'only-redis-knows-redis',
      { pathNot: '^libs/redis/' },
      { path: '^node_modules/(bullmq|ioredis)/' },
    ),
    forbid(
      'nest-stays-in-applications',
      { pathNot: '^(apps|libs/(runtime|nestjs))/' },
      { path: '^node_modules/@nestjs/' },
    ),
    forbid(
      'core-does-no-io',
      { path: '^libs/core/' },
      // For hashes, type checks and promise hooks.
      { dependencyTypes: ['core'], pathNot: '^(node:)?(crypto|util|v8)$' },
    ),
    forbid(
      'the-dashboard-imports-only-types',
      { path: '^apps/dashboard/' },
      { path: '^libs/', dependencyTypesNot: ['type-only'] },
    ),
    forbid('no-cycles', {}, { circular: true }),
    // The dashboard's packages are bundled into it.
    forbid(
      'declared-packages-only',
      { pathNot: '^apps/dashboard/' },
      { dependencyTypes: ['npm-dev', 'npm-no-pkg'] },
    ),
    forbid('resolvable', {}, { couldNotResolve: true }),
  ],
  options: {
    exclude: '^(apps|libs)/[^/]+/test/',
    doNotFollow: 'node_modules',
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['cronledger-source', 'node', 'import', 'require', 'default', 'types'],
    },
  },
};
