import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../support/journal.js';
import { ownRedis } from '../support/own-redis.js';
import { startNode } from '../support/processes.js';

async function startProgram(source) {
  const server = await ownRedis();
  await server.start();
  const folder = project({ 'program.mjs': source });
  mkdirSync(folder.file('node_modules'));
  symlinkSync(process.cwd(), folder.file('node_modules/cronledger'));
  symlinkSync(`${process.cwd()}/node_modules/zod`, folder.file('node_modules/zod'));
  return {
    server,
    program: startNode(['program.mjs'], { ...folder, env: { REDIS_URL: server.url } }),
  };
}

test("the README's program runs, and ends by itself once it has closed the ledger", async () => {
  const [, source] = /```js\n(.*?)```/s.exec(readFileSync('README.md', 'utf8'));
  const { program } = await startProgram(source);
  await expect.poll(() => program.stdout + program.stderr).toMatch(/^report for ops\b/);
  expect(await program.stop()).toMatchObject({ status: 0, stderr: '' });
});

test('closing a ledger while Redis is away leaves nothing running', async () => {
  const { server, program } = await startProgram(`
    import { connect } from 'cronledger';
    const ledger = await connect();
    await ledger.startProducer();
    await ledger.startWorker({ handlers: { work: () => console.log('ran') } });
    await ledger.enqueue('work');
    process.once('SIGTERM', () => ledger.close());
  `);
  await expect.poll(() => program.stdout).toBe('ran\n');
  await server.stop();
  await program.logged('cannot reach Redis');
  expect((await program.stop()).status).toBe(0);
});
