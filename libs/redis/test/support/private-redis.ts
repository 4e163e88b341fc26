import { afterAll, beforeAll } from 'vitest';
import { startScratchRedis } from '#redis';

/** A Redis for this file alone, for tests that list its keys too often to do so on the shared one. */
export function privateRedis() {
  let server;
  beforeAll(async () => void (server = await startScratchRedis()));
  afterAll(() => server?.stop());
  return () => server.redis;
}
