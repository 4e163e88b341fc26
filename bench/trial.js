import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Redis } from 'ioredis';
import { startScratchRedis } from '#redis';
import { CONTENDERS } from './contenders.js';
import { percentile } from './harness.js';

const ROUNDS = Number(process.env.ROUNDS ?? 3);

/** Gives `measure` one contender on a new Redis, and the means to start its processes. */
export async function trial(who, measure, startRedis = startScratchRedis) {
  const { redis, stop } = await startRedis();
  const raw = new Redis(redis);
  const contender = await CONTENDERS[who](redis);
  const children = [];
  const start = async (role, count = 0) => {
    const child = fork('bench/part.js', [who, role, redis, count], {
      execArgv: ['--expose-gc', ...process.execArgv],
    });
    children.push(child);
    await once(child, 'message');
    const answer = (field) =>
      new Promise((resolve) =>
        child.on('message', function heard(message) {
          if (!(field in message)) return;
          child.off('message', heard);
          resolve(message);
        }),
      );
    return {
      lateness: answer('lateness').then(({ lateness }) => lateness),
      usage: (how = 'now') => (child.send(how), answer('cpuMs')),
    };
  };
  const server = async () => {
    const info = await raw.info();
    const field = (name) => Number(new RegExp(`^${name}:(.*)`, 'm').exec(info)[1]);
    return {
      bytes: field('used_memory'),
      connections: field('connected_clients'),
      cpuMs: (field('used_cpu_user') + field('used_cpu_sys')) * 1000,
    };
  };
  try {
    return await measure({ ...contender, start, server, raw, redis });
  } finally {
    await Promise.all(children.map((child) => (child.disconnect(), once(child, 'exit'))));
    await contender.close();
    raw.disconnect();
    await stop();
  }
}

/**
 * The median of each figure, for each contender. They take turns, so that noise falls on all.
 * One contender can take part several times, as in `cronledger with groups`.
 */
export async function medians(names, measure, startRedis) {
  const results = Object.fromEntries(names.map((who) => [who, []]));
  for (let round = 0; round < ROUNDS; round++)
    for (const who of names)
      results[who].push(await trial(who.split(' ')[0], (tools) => measure(tools, who), startRedis));
  const medianOf = (rounds) =>
    Object.fromEntries(
      Object.keys(rounds[0]).map((figure) => [
        figure,
        percentile(
          rounds.map((round) => round[figure]),
          0.5,
        ),
      ]),
    );
  const found = Object.fromEntries(names.map((who) => [who, medianOf(results[who])]));
  for (const who of names)
    console.log(
      `  ${who}: ${Object.entries(found[who])
        .map(([name, value]) => `${name} ${Number(value.toPrecision(4))}`)
        .join(', ')}`,
    );
  return found;
}
