// A bundle is run in a folder without node_modules, unless the package is marked external.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createWorld } from '../support/world.js';
import { appFiles, envOf, expectKillsHungHandler, startApp } from './support/app.js';
import { nestProject, project } from './support/project.js';

const PROGRAM = `
import { connect } from 'cronledger';

async function main() {
  const ledger = await connect({ prefix: process.env.PREFIX });
  const metrics = await ledger.startMetrics();
  const ticked = new Promise((resolve) =>
    ledger.startWorker({ handlers: { double: ({ payload }) => payload * 2, tick: () => resolve(true) } }),
  );
  await ledger.schedules.apply({ tick: { cron: '* * * * * *', job: 'tick' } });
  await ledger.startProducer();
  const { id } = await ledger.enqueue('double', 21, { activeDeadlineSeconds: 600 });
  const outcome = (options) => ledger.startWorker(options).then(() => 'started', (error) => error.message);
  console.log(JSON.stringify({
    result: await ledger.runs.result(id),
    ticked: await ticked,
    measured: (await metrics.text()).includes('cronledger_run_outcomes_total'),
    module: await outcome({ handlers: 'handlers.cjs' }),
    commands: await outcome({ allowCommands: true }),
  }));
  await ledger.close();
}
main();`;

const HANDLERS = { 'handlers.cjs': 'module.exports = { other() {} };' };
const HOW_TO_MARK =
  /has been bundled.*--external:cronledger for esbuild.*externals: .* for webpack/;

const ESBUILD = ['esbuild', 'program.mjs', '--bundle', '--platform=node', '--log-level=error'];
const REQUIRE = `import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);`;

const webpack = (options) => `
  const config = { mode: 'production', target: 'node', entry: './program.mjs', optimization: { minimize: false },
    output: { path: __dirname + '/out', filename: 'main.js' }, ${options} };
  require('webpack')(config, (error, stats) => {
    if (error || stats.hasErrors()) throw error ?? new Error(stats.toString('errors-only'));
  });`;

async function bundled(command) {
  const built = await nestProject(11, {
    ...HANDLERS,
    'program.mjs': PROGRAM,
    'whole.js': webpack(''),
    'external.js': webpack(String.raw`externalsType: 'commonjs', externals: [/^cronledger(\/|$)/]`),
  });
  await built.sh(...command);
  return built;
}

async function reportOf({ run }, main) {
  const { status, stdout, stderr } = await run(['node', main], envOf(await createWorld()));
  expect([status, stderr]).toEqual([0, '']);
  return JSON.parse(stdout);
}

/** A folder that holds the bundle and nothing that was installed. */
function deployed({ cwd }, folder) {
  const alone = project(HANDLERS);
  cpSync(join(cwd, folder), alone.cwd, { recursive: true });
  return alone;
}

test.each([
  ['esbuild, as CommonJS', [...ESBUILD, '--minify', '--outfile=out/main.js'], 'main.js'],
  [
    'esbuild, as an ES module',
    [...ESBUILD, '--format=esm', `--banner:js=${REQUIRE}`, '--outfile=out/main.mjs'],
    'main.mjs',
  ],
  ['webpack', ['node', 'whole.js'], 'main.js'],
])(
  'bundled by %s, it enqueues, produces and handles, and says what needs its files',
  async (_, command, main) => {
    expect(await reportOf(deployed(await bundled(command), 'out'), main)).toEqual({
      result: 42,
      ticked: true,
      measured: true,
      module: expect.stringMatching(HOW_TO_MARK),
      commands: expect.stringMatching(HOW_TO_MARK),
    });
  },
);

test.each([
  ['esbuild', [...ESBUILD, '--external:cronledger', '--outfile=out/main.js']],
  ['webpack', ['node', 'external.js']],
])('marked external for %s as the error says, it does the rest too', async (_, command) => {
  const report = await reportOf(await bundled(command), 'out/main.js');
  expect(report).toMatchObject({ result: 42, module: 'started', commands: 'started' });
});

describe('nest build --webpack', () => {
  async function built(config, more) {
    const app = await nestProject(11, {
      ...appFiles(11),
      ...(config && { 'webpack.config.js': config }),
      ...more,
    });
    await app.sh('nest', 'build', '--webpack');
    return app;
  }

  async function expectWorksInline(cwd, main) {
    const env = { INLINE: '1', DIGEST_CRON: '* * * * * *' };
    const { world, app } = await startApp(cwd, [main], env);
    const sent = () => world.ledger.runs.list({ job: 'digest', state: 'succeeded' });
    await expect.poll(sent).not.toEqual([]);
    expect((await app.stop()).stderr).toBe('');
  }

  test('with no settings, it enqueues, produces and handles', async () => {
    await expectWorksInline((await built()).cwd, 'dist/main.js');
  });

  test('with an entry for the root module, it kills a hung handler', async () => {
    const config = `module.exports = (options) => ({
      ...options,
      entry: { main: options.entry, 'app.module': './src/app.module.ts' },
      output: { filename: '[name].js', library: { type: 'commonjs2' } },
    });`;
    const root = appFiles(11)['src/app.module.ts'].replace(
      '__filename',
      '`${__dirname}/app.module.js`',
    );
    const { cwd } = await built(config, { 'src/app.module.ts': root });
    await expectKillsHungHandler(cwd, ['dist/main.js']);
  });

  test('with every package in the bundle, it works inline, and rootModule says what it needs', async () => {
    const alone = deployed(
      await built('module.exports = (options) => ({ ...options, externals: [] });'),
      'dist',
    );
    await expectWorksInline(alone.cwd, 'main.js');
    const { status, stderr } = await alone.run(['node', 'main.js'], envOf(await createWorld()));
    expect([status, stderr]).toEqual([1, expect.stringMatching(HOW_TO_MARK)]);
    expect(stderr).toContain('worker.rootModule needs');
  });
});
