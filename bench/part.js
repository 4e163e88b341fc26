// A contender's worker or producer as a process of its own. A worker reports when it has had `count` runs.
import { CONTENDERS } from './contenders.js';

const [who, role, redis, count] = process.argv.slice(2);
const contender = await CONTENDERS[who](redis);
const lateness = [];

function started(dueAt) {
  if (lateness.length < Number(count) && lateness.push(Date.now() - dueAt) === Number(count))
    process.send({ lateness });
}

process.on('message', (message) => {
  if (message === 'collect') globalThis.gc();
  const { user, system } = process.cpuUsage();
  process.send({ cpuMs: (user + system) / 1000, ...process.memoryUsage() });
});
process.on('disconnect', () => process.exit());
await (role === 'worker' ? contender.work(started) : contender.produce());
process.send('ready');
