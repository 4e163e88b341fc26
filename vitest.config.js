import { defineConfig } from 'vitest/config';

const SHARED_REDIS = { globalSetup: 'test/support/shared-redis.ts' };

// Loading the packages again for each file would take a third of the time.
const SHARED_MODULES = { ...SHARED_REDIS, isolate: false, restoreMocks: true, unstubEnvs: true };

const MODELS = [
  'libs/redis/test/{model,upstream-model,damage,fast-path}.test.ts',
  'libs/engine/test/local-times.test.ts',
];

const suite = (name, include, more) => ({ extends: true, test: { name, include, ...more } });

export default defineConfig({
  ssr: { resolve: { conditions: ['cronledger-source', 'node'] } },
  test: {
    projects: [
      suite('main', ['{apps,libs}/*/test/**/*.test.ts', 'test/docs/*.test.ts'], {
        ...SHARED_MODULES,
        exclude: MODELS,
      }),
      suite('models', MODELS, SHARED_MODULES),
      suite('cli', ['test/{cli,e2e}/*.test.ts'], SHARED_REDIS),
      suite('operations', ['test/{browser,monitoring}/*.test.ts'], SHARED_REDIS),
      suite('faults', ['test/faults/*.test.ts'], {
        fileParallelism: false,
        sequence: { groupOrder: 1 },
      }),
      suite('upgrade', ['test/upgrade/*.test.ts'], { globalSetup: 'test/upgrade/released.ts' }),
      suite('package', ['test/package/*.test.ts'], {
        globalSetup: ['test/package/support/tarball.ts', SHARED_REDIS.globalSetup],
        // Any test may be the first to need an install.
        testTimeout: 600_000,
        hookTimeout: 600_000,
      }),
    ],
    setupFiles: 'test/support/built-children.ts',
    // Limits on a hang, not on speed: the tests wait for what they expect to see.
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
    // Most of the time goes on waiting for real seconds to pass.
    maxWorkers: 3,
    silent: 'passed-only',
  },
});
