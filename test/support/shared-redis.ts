// One Redis for the whole suite. Each test keeps to a prefix of its own.
import { GenericContainer, getContainerRuntimeClient } from 'testcontainers';
import { startScratchRedis } from '#redis';

async function inContainer() {
  const container = await new GenericContainer('redis:7.4-alpine').withExposedPorts(6379).start();
  const redis = `redis://${container.getHost()}:${container.getMappedPort(6379)}`;
  return { redis, from: 'a container', stop: () => container.stop() };
}

async function asProcess() {
  return { ...(await startScratchRedis()), from: 'the local binary' };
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
