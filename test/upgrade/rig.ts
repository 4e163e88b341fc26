import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, inject } from 'vitest';
import { startNode } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';
import { single } from '../support/topologies.js';

const [CLIENT, HANDLERS] = ['client', 'handlers'].map((name) => resolve(`test/upgrade/${name}.js`));

// Longer than a producer stages ticks ahead or takes to take over, so no phase lives off the last.
const PHASE_MS = 6000;

const linesOf = (text) => text.split('\n').slice(0, -1);

async function endsWell(ending) {
  const { status, stdout, stderr } = await ending;
  expect(status, stderr).toBe(0);
  return stdout;
}

/** One Redis, and the means to run the `old` build, which is the released one, and the `new` on it. */
export async function startRig({ partitions = 1, leaseSeconds = 10 } = {}) {
  const { url, servers } = await single();
  const cwd = scratchFolder({ journal: '' });
  const roots = { old: inject('released'), new: resolve('.') };
  const clients = [];

  const startClient = (build, task) => startNode([CLIENT, roots[build], url, task]);
  const startApp = (build, app, ...flags) =>
    startNode([join(roots[build], `dist/apps/${app}/src/main.js`), '--redis', url, ...flags], {
      cwd,
      env: { BUILD: build, CRONLEDGER_PARTITIONS: String(partitions) },
    });

  const journal = () =>
    linesOf(readFileSync(join(cwd, 'journal'), 'utf8')).map((line) => {
      const [what, id, attempt, build] = line.split(' ');
      return { what, id, attempt: Number(attempt), build };
    });

  const acknowledged = () =>
    clients.flatMap(({ build, client }) =>
      linesOf(client.stdout).map((line) => ({ ...JSON.parse(line), build })),
    );

  /** A producer, a worker and a client. */
  async function deploy(build) {
    const producer = startApp(build, 'producer');
    const flags = ['--handlers', HANDLERS, '--lease-seconds', String(leaseSeconds)];
    const worker = startApp(build, 'worker', ...flags);
    await Promise.all([producer.logged(/producing|standing by/), worker.logged('working')]);
    const client = startClient(build, 'enqueue');
    clients.push({ build, client });
    await expect.poll(() => client.stdout || client.stderr).toContain('{"id"');
    return {
      stopClient: () => endsWell(client.stop()),
      stop: () => Promise.all([producer, worker, client].map(({ stop }) => endsWell(stop()))),
      async kill() {
        // No status means that it had not ended by itself.
        for (const ended of await Promise.all([producer, worker].map((app) => app.stop('SIGKILL'))))
          expect(ended.status, ended.stderr).toBeNull();
      },
    };
  }

  /** Resolves once each of the builds has, from now on, done a tick and an enqueue of each one's client. */
  async function worksWith(...builds) {
    const [from, since] = [journal().length, Date.now()];
    const earlier = new Set(acknowledged().map(({ id }) => id));
    const seen = () => {
      const fresh = acknowledged().filter(({ id, key }) => !key && !earlier.has(id));
      const senders = new Map(fresh.map(({ id, build }) => [id, build]));
      const sourceOf = (id) => (/-(\d+)$/.exec(id)?.[1] * 1000 > since ? 'tick' : senders.get(id));
      const ends = journal().filter(({ what }, line) => line >= from && what === 'end');
      return [...new Set(ends.map(({ id, build }) => `${build} did ${sourceOf(id)}`))];
    };
    const wanted = builds.flatMap((by) => ['tick', ...builds].map((of) => `${by} did ${of}`));
    await sleep(PHASE_MS);
    await expect.poll(seen).toEqual(expect.arrayContaining(wanted));
  }

  /** Resolves to a tick of `long` whose attempt, on that build, lasts until it is released. */
  async function hold(build) {
    const file = join(cwd, `hold-${build}`);
    writeFileSync(file, '');
    const held = () => journal().find((line) => line.what === 'held' && line.build === build);
    await expect.poll(held).toBeDefined();
    return { id: held().id, release: () => rmSync(file) };
  }

  return {
    deploy,
    worksWith,
    hold,
    journal,
    acknowledged,
    read: async (build) => JSON.parse(await endsWell(startClient(build, 'list').ended)),
    /** The ids of the jobs that a worker of the released build has taken for stalled. */
    stalled: async () =>
      (await servers[0].admin.xrange('cronledger:v1:{0}:queue:default:events', '-', '+'))
        .filter(([, [, event]]) => event === 'stalled')
        .map(([, [, , , id]]) => id),
    format: () => servers[0].admin.hget('cronledger:{0}:format', 'version'),
  };
}
