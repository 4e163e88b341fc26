// An application in a project laid out as `nest new` does.
import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { ownRedis } from '../support/own-redis.js';
import { startNode } from '../support/processes.js';
import { createWorld } from '../support/world.js';
import { appFiles, envOf, expectKillsHungHandler } from './support/app.js';
import { expectCommandLineWorks } from './support/command-line.js';
import { nestProject } from './support/project.js';

describe.each([
  [11, 'CommonJS'],
  [12, 'ES modules'],
])('Nest %i, with %s', (nest) => {
  let project;
  beforeAll(async () => {
    const example = readFileSync('examples/nestjs.ts', 'utf8');
    project = await nestProject(nest, { ...appFiles(nest), 'src/example.ts': example });
    await project.sh('npm', 'run', 'build');
  });

  test("the application's Nest is the only one", async () => {
    const { packages } = JSON.parse(await project.sh('cat', 'node_modules/.package-lock.json'));
    const copies = Object.keys(packages).filter((path) => /@nestjs\/(common|core)$/.test(path));
    expect(copies).toEqual(['node_modules/@nestjs/common', 'node_modules/@nestjs/core']);
    expect(packages[copies[1]].version).toMatch(new RegExp(`^${nest}\\.`));
  });

  test('Jest runs the real AppModule, on the test clock and on Redis', async () => {
    const { status, stderr } = await project.run(['npm', 'test'], envOf(await createWorld()));
    expect(stderr).toMatch(/Tests: +3 passed, 3 total/);
    expect(stderr).not.toContain('did not exit');
    expect(status).toBe(0);
  });

  test('rootModule kills a hung handler at its deadline', () =>
    expectKillsHungHandler(project.cwd, ['dist/main.js']));

  test('the example drains before its providers go', async () => {
    const redis = await ownRedis();
    await redis.start();
    const app = startNode(['dist/example.js'], { cwd: project.cwd, env: { REDIS_URL: redis.url } });
    await expect.poll(() => app.stdout || app.stderr).toBe('sending to ops\n');
    expect((await app.stop()).stdout).toBe('sending to ops\nsent\nmailer closed\n');
  });

  test("the command line and its API run on the application's Nest", () =>
    expectCommandLineWorks(project));
});
