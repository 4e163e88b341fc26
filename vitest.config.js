import { defineConfig } from 'vitest/config';

export default defineConfig({
  ssr: { resolve: { conditions: ['cronledger-source', 'node'] } },
  test: {
    include: ['{apps,libs}/*/test/**/*.test.ts', 'test/**/*.test.ts'],
    globalSetup: 'test/support/shared-redis.ts',
    // Limits on a hang, not on speed: the tests wait for what they expect to see.
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
    // Most of the time goes on waiting for real seconds to pass.
    maxWorkers: 3,
    silent: 'passed-only',
  },
});
