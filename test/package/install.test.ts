// Installs the package as its users do, outside the checkout. It needs the npm registry.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ownRedis } from '../support/own-redis.js';
import { startNode } from '../support/processes.js';

const { dependencies, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const root = mkdtempSync(join(tmpdir(), 'cronledger-package-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

async function sh(cwd, program, ...args) {
  const failed = ({ message, stdout }) => Promise.reject(new Error(message + stdout));
  return (await promisify(execFile)(program, args, { cwd }).catch(failed)).stdout;
}

const SOURCES = {
  async tarball() {
    const name = (await sh('.', 'npm', 'pack', '--ignore-scripts', '--pack-destination', root))
      .trim()
      .split('\n')
      .at(-1);
    return join(root, name);
  },
  /** A repository of the files as they are now, committed or not. */
  async 'git URL'() {
    const copy = join(root, 'repository');
    const files = await sh(
      '.',
      'git',
      'ls-files',
      '-z',
      '--cached',
      '--others',
      '--exclude-standard',
    );
    const deleted = (await sh('.', 'git', 'ls-files', '-z', '--deleted')).split('\0');
    for (const file of files.split('\0'))
      if (!deleted.includes(file)) cpSync(file, join(copy, file));
    await sh(copy, 'git', 'init', '--quiet');
    await sh(copy, 'git', 'add', '.');
    await sh(
      copy,
      'git',
      '-c',
      'user.name=test',
      '-c',
      'user.email=test@localhost',
      'commit',
      '--quiet',
      '-m',
      'Copy',
    );
    return `git+file://${copy}`;
  },
};

describe.each([
  ['tarball', 12],
  ['git URL', 11],
])('from a %s, beside Nest %i', (source, nest) => {
  const cwd = join(root, `nest-${nest}`);

  async function start(...args) {
    const server = await ownRedis();
    await server.start();
    return startNode(args, { cwd, env: { REDIS_URL: server.url } });
  }

  beforeAll(async () => {
    mkdirSync(cwd);
    writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
    const ours = ['typescript', '@types/node', 'zod', 'reflect-metadata', 'rxjs'].map(
      (name) => `${name}@${dependencies[name] ?? devDependencies[name]}`,
    );
    const host = [
      `@nestjs/common@${nest}`,
      `@nestjs/core@${nest}`,
      `@nestjs/config@${nest === 11 ? 4 : nest}`,
    ];
    await sh(
      cwd,
      'npm',
      'install',
      '--no-audit',
      '--no-fund',
      '--prefer-offline',
      await SOURCES[source](),
      ...host,
      ...ours,
    );

    cpSync('examples', cwd, { recursive: true });
    cpSync('examples/nestjs.ts', join(cwd, 'nestjs-required.cts'));
    cpSync('test/package/types.ts', join(cwd, 'types.ts'));
    const compilerOptions = {
      module: 'nodenext',
      target: 'es2022',
      lib: ['esnext'],
      types: ['node'],
      outDir: 'out',
      strict: true,
      skipLibCheck: true,
      experimentalDecorators: true,
      emitDecoratorMetadata: true,
    };
    writeFileSync(join(cwd, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
    await sh(cwd, 'npx', 'tsc');
  }, 600_000);

  test('the command line runs the example schedules on a private Redis, and serves them', async () => {
    const args = [
      'run',
      'schedules.yaml',
      '--handlers',
      'handlers.ts',
      '--allow-commands',
      '--port',
      '0',
    ];
    const run = startNode(['node_modules/.bin/cronledger', ...args], { cwd });
    const { url } = await run.logged('serving');
    await run.logged('hello, world');
    await expect
      .poll(() => sh(cwd, 'npx', 'cronledger', 'runs', 'greeting'))
      .toContain('succeeded');
    expect((await fetch(`${url}/v1/schedules/greeting`)).status).toBe(200);
    expect(await (await fetch(`${url}/main.js`)).text()).toContain('Needs attention');
    expect((await run.stop()).status).toBe(0);
  });

  test('the library example ends by itself, having loaded neither Nest nor Express', async () => {
    const listModules = `import { createRequire } from 'node:module';
      process.on('exit', () => console.log(Object.keys(createRequire(process.cwd()).cache).join()));`;
    const { ended } = await start(
      '--import',
      `data:text/javascript,${listModules}`,
      'out/library.js',
    );
    const { status, stdout, stderr } = await ended;
    expect([status, stderr, stdout]).toEqual([
      0,
      '',
      expect.stringMatching(/^billed ada 500\n.*bullmq|^billed ada 500\n.*ioredis/),
    ]);
    expect(stdout).not.toMatch(/@nestjs|express|bull-board|prom-client/);
  });

  test('the testing example passes', async () => {
    expect(await sh(cwd, process.execPath, 'out/testing.js')).toMatch(/pass 1/);
  });

  test.each(['nestjs.js', 'nestjs-required.cjs'])(
    '%s drains before its providers go',
    async (file) => {
      const app = await start(`out/${file}`);
      await expect.poll(() => app.stdout || app.stderr).toBe('sending to ops\n');
      expect((await app.stop()).stdout).toBe('sending to ops\nsent\nmailer closed\n');
    },
  );
});
