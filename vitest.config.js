import { defineConfig } from 'vitest/config';

const suite = (name, include, more) => ({ extends: true, test: { name, include, ...more } });

export default defineConfig({
  ssr: { resolve: { conditions: ['cronledger-source', 'node'] } },
  test: {
    projects: [
      suite('main', ['{apps,libs}/*/test/**/*.test.ts', 'test/e2e/*.test.ts'], {
        globalSetup: 'test/support/shared-redis.ts',
      }),
      suite('operations', ['test/{browser,monitoring}/*.test.ts'], {
        globalSetup: 'test/support/shared-redis.ts',
      }),
      suite('package', ['test/package/*.test.ts']),
    ],
    // Limits on a hang, not on speed: the tests wait for what they expect to see.
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
    // Most of the time goes on waiting for real seconds to pass.
    maxWorkers: 4,
    silent: 'passed-only',
  },
});
