import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { Writable } from 'node:stream';

export const SHELL = '/bin/sh';

// Where `spawn` looks when there is no PATH.
const DEFAULT_PATH = '/usr/bin:/bin';

let holdWorks: boolean | undefined;

export interface HeldCommand {
  child: ChildProcessWithoutNullStreams;
  group: number;
  /** Lets the program begin. */
  begin: () => void;
  /** Ends the process if the program has not begun, as the end of this process also does. */
  abandon: () => void;
}

interface Place {
  cwd: string | undefined;
  env: NodeJS.ProcessEnv;
}

/**
 * Starts a process in a group of its own, but holds its program back, so that the group can be
 * put under supervision first. Node cannot pause between fork and exec, so a shell waits for a line
 * and then becomes the program. The arguments are passed to it as values, and are never parsed.
 */
export async function spawnHeld(argv: string[], { cwd, env }: Place): Promise<HeldCommand> {
  const [program = '', ...args] = argv;
  const held = canHold();
  if (held) checkProgram(program, { cwd, env });
  const shell = shellFor('read -r begin <&3', argv, env);
  const child = held
    ? spawn(SHELL, shell.args, {
        cwd,
        env: shell.env,
        detached: true,
        stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
      })
    : spawn(program, args, { cwd, env, detached: true });
  if (child.pid === undefined) throw (await once(child, 'error'))[0];

  const latch = (child.stdio[3] as Writable | undefined)?.on('error', () => undefined);
  return {
    child,
    group: child.pid,
    begin: () => latch?.end('\n'),
    abandon: () => latch?.destroy(),
  };
}

/** Throws what `spawn` would. The shell would only exit with a code that the program might use too. */
function checkProgram(program: string, { cwd = '', env }: Place): void {
  const folders = program.includes('/') ? [''] : (env.PATH ?? DEFAULT_PATH).split(delimiter);
  const files = folders.map((folder) => resolve(cwd, folder, program)).filter(existsSync);
  if (files.some(isExecutable)) return;
  const code = files.length > 0 ? 'EACCES' : 'ENOENT';
  throw Object.assign(new Error(code), { code });
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/**
 * A shell that runs `first`, and then becomes the program with exactly this environment.
 *
 * A shell drops variables such as `log.level` and sets others such as `PWD`, so each assignment
 * passes through it as the value of a numbered variable. `env -S` expands those itself, which keeps
 * the values out of every process's arguments.
 */
function shellFor(
  first: string,
  argv: string[],
  env: NodeJS.ProcessEnv,
): { args: string[]; env: NodeJS.ProcessEnv } {
  const carried = Object.entries(env)
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`))
    .map((assignment, index) => [`v${index}`, assignment] as const);
  const assignments = carried.map(([name]) => `\${${name}}`).join(' ');
  // `env` would take such a program for one more assignment. This `nice` only executes it.
  const launcher = argv[0]?.includes('=') ? ['/usr/bin/nice', '-n', '0', '--'] : [];
  const command = ['/usr/bin/env', '-S', `-i -- ${assignments}`, ...launcher, ...argv];
  return {
    args: ['-c', `${first} && exec "$@" 3<&-`, 'sh', ...command],
    env: Object.fromEntries(carried),
  };
}

/** An image may have no shell, or BusyBox's `env`, which lacks `-S`. A program then starts at once. */
function canHold(): boolean {
  if (holdWorks === undefined && existsSync(SHELL)) {
    const { args, env } = shellFor(':', ['/usr/bin/env'], { 'a.b': 'c d' });
    const { status, stdout } = spawnSync(SHELL, args, { env, encoding: 'utf8' });
    // Without a status, as when no process could be made, it is asked again next time.
    if (status !== null) holdWorks = stdout === 'a.b=c d\n';
  }
  return holdWorks ?? false;
}
