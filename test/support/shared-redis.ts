// One Redis for the whole suite. Each test keeps to a prefix of its own.
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { GenericContainer, getContainerRuntimeClient } from 'testcontainers';
import { ServerProcess } from '#redis';

async function inContainer() {
  const container = await new GenericContainer('redis:7.4-alpine').withExposedPorts(6379).start();
  const redis = `redis://${container.getHost()}:${container.getMappedPort(6379)}`;
  return { redis, from: 'a container', stop: () => container.stop() };
}

async function asProcess() {
  const folder = mkdtempSync('/tmp/cronledger-redis-');
  const server = await ServerProcess.start(folder, {
    port: '0',
    unixsocket: 'redis.sock',
    save: '',
  });
  const stop = () => server.stop().then(() => rmSync(folder, { recursive: true }));
  return { redis: join(folder, 'redis.sock'), from: 'the local binary', stop };
}

export default async function setup(project) {
  const start = await getContainerRuntimeClient().then(
    () => inContainer,
    () => asProcess,
  );
  const { redis, from, stop } = await start();
  console.log(`Redis for the tests comes from ${from}`);
  project.provide('redis', redis);
  return stop;
}
