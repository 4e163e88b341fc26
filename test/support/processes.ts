import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { expect, onTestFinished } from 'vitest';

/** Whether a process exists and is not a zombie. */
export function isRunning(pid) {
  const { stdout } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid).trim()], {
    encoding: 'utf8',
  });
  return /^\s*[^Z\s]/.test(stdout);
}

/** Starts a Node program, which is killed when the test ends. It sees no REDIS_URL of ours. */
export function startNode(args, { cwd, env, input } = {}) {
  const child = spawn(process.execPath, args, {
    cwd,
    env: { ...process.env, REDIS_URL: '', ...env },
  });
  child.stdin.end(input);
  const program = {
    pid: child.pid,
    stdout: '',
    stderr: '',
    signal: (name) => child.kill(name),
    ended: once(child, 'close').then(([status]) => ({
      status,
      stdout: program.stdout,
      stderr: program.stderr,
    })),
    stop: (name = 'SIGTERM') => (child.kill(name), program.ended),
    logs: () =>
      program.stderr
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),

    /** Resolves to the first log record whose message matches. */
    async logged(message) {
      const find = () => program.logs().find(({ msg }) => msg.match(message));
      await expect.poll(() => find() ?? program.stderr).toBeTypeOf('object');
      return find();
    },
  };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => (program[name] += text));
  }
  onTestFinished(async () => {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  });
  return program;
}

export const mainOf = (app) => resolve(`dist/apps/${app}/src/main.js`);
export const startCli = (args, options) => startNode([mainOf('cli'), ...args], options);
export const cli = (args, options) => startCli(args, options).ended;

export async function cliJson(args, options) {
  const { status, stdout, stderr } = await cli([...args, '--json'], options);
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

export const storeFlags = ({ redis, prefix }) => ['--redis', redis, '--prefix', prefix];
