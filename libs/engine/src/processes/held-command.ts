import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { Writable } from 'node:stream';

export const SHELL = '/bin/sh';

// Where `spawn` looks when there is no PATH.
const DEFAULT_PATH = '/usr/bin:/bin';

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
  // An image without a shell can still run a list of arguments, though not hold it back.
  const held = existsSync(SHELL);
  if (held) checkProgram(program, { cwd, env });
  const { prefix, aliases } = carryOddVariables(env);
  const script = `read -r cronledger_begin <&3 && exec ${prefix} "$@" 3<&-`;
  const child = held
    ? spawn(SHELL, ['-c', script, 'sh', ...argv], {
        cwd,
        env: { ...env, ...aliases },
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

/** dash drops a variable with a name such as `log.level`, so it passes under another, and `env` restores it. */
function carryOddVariables(env: NodeJS.ProcessEnv): { prefix: string; aliases: NodeJS.ProcessEnv } {
  const odd = Object.keys(env)
    .filter((name) => !/^[A-Za-z_]\w*$/.test(name))
    .map((name, index) => ({ name, alias: `cronledger_variable_${index}` }));
  const words = [
    ...odd.map(({ alias }) => `-u ${alias}`),
    '--',
    ...odd.map(({ name, alias }) => `'${name.replaceAll("'", `'\\''`)}'="$${alias}"`),
  ];
  return {
    prefix: odd.length > 0 ? `/usr/bin/env ${words.join(' ')}` : '',
    aliases: Object.fromEntries(odd.map(({ name, alias }) => [alias, env[name]])),
  };
}
