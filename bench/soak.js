// 200 runs a second for ten minutes, half of them ticks and half enqueued. History is full after 100 s.
import { setTimeout as sleep } from 'node:timers/promises';
import { inLanes } from './harness.js';
import { trial } from './trial.js';

const MINUTES = 10;
const megabytes = (bytes) => (bytes / 1e6).toFixed(1);

await trial('cronledger', async ({ register, enqueue, start, server }) => {
  const [worker, producer] = [await start('worker'), await start('producer')];
  await register(100);
  const began = Date.now();
  console.log(
    'minute  Redis  worker heap/RSS  producer heap/RSS  client heap (MB, after a collection)',
  );
  for (let second = 1; second <= MINUTES * 60; second++) {
    await inLanes(100, 10, enqueue);
    await sleep(began + second * 1000 - Date.now());
    if (second % 60 > 0) continue;
    const processes = await Promise.all([worker, producer].map(({ usage }) => usage('collect')));
    globalThis.gc();
    const sizes = processes.map(({ heapUsed, rss }) => `${megabytes(heapUsed)}/${megabytes(rss)}`);
    console.log(
      [
        second / 60,
        megabytes((await server()).bytes),
        ...sizes,
        megabytes(process.memoryUsage().heapUsed),
      ].join('  '),
    );
  }
});
