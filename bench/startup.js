// The CPU that a short command takes, beside the first release: node bench/startup.js.
// The two take turns, so that a busy machine slows both alike. It needs the repository's history.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadModule } from '#engine';
import { startScratchRedis } from '#redis';
import { percentile, range } from './harness.js';
import { judge, show } from './report.js';

const ROUNDS = 9;
const CLI = 'dist/apps/cli/src/main.js';
const CONNECT = `import('cronledger').then(({ connect }) => connect({ prefix: process.argv[1] })).then((ledger) => ledger.close())`;

const { default: buildRelease } = await loadModule('test/upgrade/released.ts');
let released;
const removeRelease = buildRelease({ provide: (_name, folder) => (released = folder) });
const { redis, stop } = await startScratchRedis();

const meter = join(released, 'meter.cjs');
writeFileSync(
  meter,
  `process.on('exit', () => require('node:fs').writeSync(3, JSON.stringify(process.cpuUsage())));`,
);

/** User and system time of the whole process, in milliseconds. */
function cpuOf(args, cwd) {
  const { status, stderr, output } = spawnSync(process.execPath, ['--require', meter, ...args], {
    cwd,
    env: { ...process.env, REDIS_URL: redis },
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
  });
  if (status !== 0) throw new Error(`${args.join(' ')} failed: ${stderr}`);
  const { user, system } = JSON.parse(output[3]);
  return (user + system) / 1000;
}

/** `argsFor` is given a prefix, as each release has a ledger of its own. */
function compare(name, argsFor, bound) {
  const rounds = range(ROUNDS).map(() => [
    cpuOf(argsFor('released'), released),
    cpuOf(argsFor('current'), '.'),
  ]);
  const median = (read) => percentile(rounds.map(read), 0.5);
  const times = [0, 1].map((side) => median((round) => round[side]).toFixed(0));
  const what = `${name}, ${times[1]} ms over the release's ${times[0]} ms`;
  const ratio = median(([then, now]) => now / then);
  if (bound) judge(what, ratio, 'at most', bound);
  else show(what, ratio);
}

try {
  for (const args of [['runs'], ['schedules'], ['enqueue', 'job']])
    compare(args[0], (prefix) => [CLI, ...args, '--prefix', prefix], 0.5);
  for (const args of [
    ['--help'],
    ['next', '@daily'],
    // A file that both can read.
    ['validate', join(released, 'examples/schedules.yaml')],
  ])
    compare(args[0], () => [CLI, ...args]);
  compare('connect', (prefix) => ['--eval', CONNECT, prefix]);
} finally {
  await stop();
  removeRelease();
}
