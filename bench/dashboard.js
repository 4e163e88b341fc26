// What each page of the dashboard costs Redis on a large ledger, over the same on an empty one:
// node bench/dashboard.js [PART OF AN ADDRESS...]
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { Redis } from 'ioredis';
import { connect } from 'cronledger';
import { SILENT } from '#core';
import { startScratchRedis } from '#redis';
import { launchChromium } from '../test/browser/support/chromium.js';
import { fill } from './dashboard-ledger.js';
import { percentile, until } from './harness.js';
import { judge, show } from './report.js';

const ROUNDS = 3;
const LOADS = 10;
const FOR_DATA = /^\/(v1|queues\/api)\//;

// Besides the sections, which are read from the dashboard's own menu.
const viewsOf = (parent) => [
  '#/schedules/tenant%3A7%2Fdaily',
  '#/schedules/tenant%3A0%2Fdaily',
  '#/schedules/tenant%3A0%2Fdaily?view=graph',
  '#/schedules/no-such-schedule',
  '#/runs?state=waiting',
  '#/runs?state=scheduled',
  '#/runs?state=failed',
  '#/runs?job=mail',
  '#/runs?queue=default',
  '#/runs?queue=mail',
  '#/runs?queue=unused',
  '#/runs?group=small',
  '#/runs?group=large',
  '#/runs?group=tenant%3A7',
  `#/runs?parent=${parent}`,
  `#/runs/${parent}`,
  '#/jobs/sync',
  '#/jobs/report',
  '#/queues/default',
  '#/queues/mail',
  '#/queues/default?group=large',
  '#/queues/default?group=small',
  'queues/queue/default?status=waiting',
];

const SEARCHES = ['#/schedules?q=nothing', '#/runs?error=nothing'];

/** A new Redis, and a server on it. */
async function startSide(stops) {
  const { redis, stop } = await startScratchRedis();
  const raw = new Redis(redis);
  const server = spawn(
    process.execPath,
    ['dist/apps/api/src/main.js', '--redis', redis, '--port', '0'],
    {
      env: { PATH: process.env.PATH },
      stdio: ['ignore', 'ignore', 'pipe'],
    },
  );
  stops.push(() => (server.kill('SIGKILL'), raw.disconnect(), stop()));
  let url;
  createInterface(server.stderr).on('line', (line) => (url ??= JSON.parse(line).url));
  await until(async () => url && (await fetch(url)).ok, 100);
  return { redis, raw, url };
}

/** The requests for data that Chromium makes on opening a view, each once. */
async function requestsOf(page, { url }, view) {
  const paths = new Set();
  let lastNew = performance.now();
  let open = 0;
  const onRequest = (request) => {
    const path = request.url().slice(url.length);
    if (paths.has(path) || !FOR_DATA.test(path)) return;
    paths.add(path);
    open++;
    void request.response().finally(() => (open--, (lastNew = performance.now())));
  };
  await page.goto('about:blank');
  page.on('request', onRequest);
  await Promise.all([page.waitForRequest(/\/(v1|api)\//), page.goto(`${url}/${view}`)]);
  // One answer may lead to further requests.
  await until(() => open === 0 && performance.now() - lastNew > 500);
  page.off('request', onRequest);
  return [...paths];
}

async function cpuMs({ raw }) {
  const times = (await raw.info('cpu')).matchAll(/^used_cpu_(?:sys|user):(.*)/gm);
  return [...times].reduce((sum, [, seconds]) => sum + seconds * 1000, 0);
}

async function msOfLoad(side, paths, loads) {
  const before = await cpuMs(side);
  for (let load = 0; load < loads; load++)
    for (const path of paths) {
      const response = await fetch(side.url + path);
      const text = await response.text();
      if (!response.ok && response.status !== 404) throw new Error(`${path}: ${text}`);
    }
  return ((await cpuMs(side)) - before) / loads;
}

/** The sides take turns, so that a change in the machine's speed falls on both. */
async function compare(sides, paths) {
  const firstMs = await Promise.all(sides.map((side) => msOfLoad(side, paths, 1)));
  const loads = Math.max(...firstMs) > 100 ? 1 : LOADS;
  const rounds = sides.map(() => []);
  for (let round = 0; round < ROUNDS; round++)
    for (const [index, side] of sides.entries())
      rounds[index].push(await msOfLoad(side, paths, loads));
  return rounds.map((times) => percentile(times, 0.5));
}

const stops = [];
try {
  const [large, empty] = [await startSide(stops), await startSide(stops)];
  const ledger = await connect({ redis: large.redis, logger: SILENT });
  const parent = await fill(ledger).finally(() => ledger.close());
  const browser = await launchChromium();
  stops.push(() => browser.close());
  const page = await browser.newPage();
  await page.goto(empty.url);
  const sections = await page
    .locator('header nav a')
    .evaluateAll((links) => links.map((link) => link.getAttribute('href')));

  const wanted = process.argv.slice(2);
  for (const view of [...sections, ...viewsOf(parent), ...SEARCHES]) {
    if (wanted.length > 0 && !wanted.some((part) => view.includes(part))) continue;
    const paths = await requestsOf(page, large, view);
    await page.goto('about:blank');
    const [largeMs, emptyMs] = await compare([large, empty], paths);
    const what = `${view.replace(parent, 'PARENT')}, ${largeMs.toFixed(2)} ms over ${emptyMs.toFixed(2)} ms`;
    if (SEARCHES.includes(view)) show(what, largeMs / emptyMs);
    else judge(what, largeMs / emptyMs, 'at most', 10);
  }
} finally {
  for (const stop of stops.reverse()) await stop();
}
