// `nest build` and `nest start`, in a copy of the source that has never been built.
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { client } from '../../apps/api/test/serve.js';
import { isRunning, startNode, storeFlags } from '../support/processes.js';
import { createWorld } from '../support/world.js';

const NEST = resolve('node_modules/@nestjs/cli/bin/nest.js');

// A limit on a hang. The first build compiles everything.
const BUILD_MS = 300_000;
vi.setConfig({ testTimeout: BUILD_MS });

const { projects } = JSON.parse(readFileSync('nest-cli.json', 'utf8'));
const applications = Object.keys(projects).filter((name) => projects[name].type === 'application');

const cwd = mkdtempSync(join(tmpdir(), 'cronledger-nest-'));

beforeAll(() => {
  const settings = readdirSync('.').filter((name) => name.endsWith('.json'));
  for (const name of ['apps', 'libs', 'scripts', 'examples', ...settings])
    cpSync(name, join(cwd, name), { recursive: true });
  symlinkSync(resolve('node_modules'), join(cwd, 'node_modules'));
});

afterAll(() => rmSync(cwd, { recursive: true }));

async function nest(...args) {
  const { status, stdout, stderr } = await startNode([NEST, ...args], { cwd }).ended;
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

/** Resolves once the application is ready. */
async function start(application, world, ...args) {
  const flags = [...args, ...storeFlags(world), '--port', '0'];
  const program = startNode([NEST, 'start', application, '--', ...flags], { cwd });
  await expect.poll(() => program.stderr, { timeout: BUILD_MS }).not.toBe('');
  const { url, pid } = await program.logged(/^(serving|answering)/);
  // Nest starts it through a shell, which does not pass signals on.
  const stop = () => (isRunning(pid) && process.kill(pid), program.ended);
  onTestFinished(stop);
  const call = client(url);
  await expect.poll(async () => (await call('GET /readyz')).status).toBe(200);
  return { call, stop };
}

const HANDLERS = ['--handlers', 'examples/handlers.ts'];
const GREETING = { job: 'greet', payload: { name: 'ops' } };

const SHOWS_THAT_IT_WORKS = {
  async api(world) {
    const api = await start('api', world);
    const { id } = (await api.call('POST /v1/runs', GREETING)).body;
    expect(await world.ledger.runs.get(id)).toMatchObject(GREETING);
    for (const path of ['/', '/main.js', '/main.css'])
      expect((await api.call(`GET ${path}`)).status, path).toBe(200);
    return api;
  },
  async producer(world) {
    await world.ledger.schedules.upsert('often', { every: '1s', ...GREETING });
    const producer = await start('producer', world);
    await expect.poll(() => world.runs()).not.toEqual([]);
    return producer;
  },
  async worker(world) {
    const worker = await start('worker', world, ...HANDLERS);
    const { id } = await world.ledger.enqueue(GREETING.job, GREETING.payload);
    await world.reaches(id, { state: 'succeeded' });
    return worker;
  },
  async cli(world) {
    const all = await start('cli', world, 'run', ...HANDLERS);
    const { id } = (await all.call('POST /v1/runs', GREETING)).body;
    await world.reaches(id, { state: 'succeeded' });
    return all;
  },
};

test('with no name, Nest builds and starts the command line', async () => {
  await nest('build');
  expect(existsSync(join(cwd, 'dist/dashboard/index.html'))).toBe(true);
  expect(await nest('start', '--', '--help')).toContain('Usage: cronledger');
});

test.each(applications)('Nest builds and starts %s', async (name) => {
  await nest('build', name);
  expect(existsSync(join(cwd, `dist/apps/${name}/src/main.js`))).toBe(true);
  const program = await SHOWS_THAT_IT_WORKS[name](await createWorld());
  expect((await program.stop()).status).toBe(0);
});
