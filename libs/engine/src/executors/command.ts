import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { type CommandWork, messageOf, quote } from '#core';
import type { Report } from '#redis';
import { after } from '../support/timer.js';
import { environmentFor } from './environment.js';
import { type Execution, failure } from './executor.js';
import { Output } from './output.js';
import { isGroupAlive, signalGroup } from './process-group.js';

const POLL_MS = 25;

// A process that left the group can hold the output pipes open for ever.
const OUTPUT_WAIT_MS = 200;

/** Runs a command in a process group of its own, and resolves only when the whole group is gone. */
export async function runCommand(
  work: CommandWork,
  execution: Execution,
  redisUrl: string,
): Promise<Report> {
  const [program = '', ...args] =
    typeof work.command === 'string' ? ['/bin/sh', '-c', work.command] : work.command;
  let child: ChildProcessWithoutNullStreams;
  let output: Output;
  try {
    const { variables, secrets } = environmentFor(work, execution.grant, redisUrl);
    output = new Output(execution.log, secrets);
    child = spawn(program, args, { cwd: work.workingDir, env: variables, detached: true });
    await once(child, 'spawn');
  } catch (error) {
    return failure('Error', `cannot start ${quote(program)}: ${whyNot(error, work)}`);
  }
  const closed = once(child, 'close');
  output.follow(child.stdout, 'stdout');
  output.follow(child.stderr, 'stderr');
  // A command is free to exit without reading its input.
  child.stdin.on('error', () => undefined).end(work.stdin);

  await superviseGroup(child, execution);
  const stopWaiting = after(OUTPUT_WAIT_MS, () => {
    child.stdout.destroy();
    child.stderr.destroy();
  });
  await closed.finally(stopWaiting);

  const { exitCode, signalCode } = child;
  if (exitCode === 0) return { exitCode };
  const ending = signalCode ? `killed by ${signalCode}` : `exit code ${String(exitCode)}`;
  return {
    ...failure('ExitCode', output.tail ? `${ending}: ${output.tail}` : ending),
    exitCode: signalCode ? 128 + constants.signals[signalCode] : (exitCode ?? undefined),
  };
}

async function superviseGroup(
  child: ChildProcessWithoutNullStreams,
  { stop, kill, grant }: Execution,
): Promise<void> {
  const group = Number(child.pid);
  const terminate = (): boolean => signalGroup(group, 'SIGTERM');
  const destroy = (): boolean => signalGroup(group, 'SIGKILL');
  stop.addEventListener('abort', terminate);
  kill.addEventListener('abort', destroy);
  await once(child, 'exit');

  // As when a container's main process exits, what it left in the background ends with it.
  if (!stop.aborted) terminate();
  const cancel = after(grant.graceMs, destroy);
  while (isGroupAlive(group)) await sleep(POLL_MS);
  cancel();
  // The group's id is free for reuse from here on.
  stop.removeEventListener('abort', terminate);
  kill.removeEventListener('abort', destroy);
}

function whyNot(error: unknown, { workingDir }: CommandWork): string {
  if (workingDir && !existsSync(workingDir))
    return `workingDir ${quote(workingDir)} does not exist`;
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'ENOENT') return 'no such program (ENOENT)';
  return code === 'EACCES' ? 'it is not executable (EACCES)' : messageOf(error);
}
