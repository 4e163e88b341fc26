import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { type CommandWork, messageOf, quote, toIso } from '#core';
import type { Grant, Report } from '#redis';
import { exitFailure, groupEnded, lifetimeOf } from '../processes/ending.js';
import { Output } from '../processes/output.js';
import { type Execution, failure } from './executor.js';
import type { Secrets } from './secrets.js';

/** Runs a command in a process group of its own, and resolves only when the whole group is gone. */
export async function runCommand(
  work: CommandWork,
  execution: Execution,
  secrets: Secrets,
): Promise<Report> {
  const [program = '', ...args] =
    typeof work.command === 'string' ? ['/bin/sh', '-c', work.command] : work.command;
  let child: ChildProcessWithoutNullStreams;
  try {
    const env = environmentFor(work, execution.grant, secrets);
    child = spawn(program, args, { cwd: folderOf(work), env, detached: true });
    if (child.pid === undefined) throw (await once(child, 'error'))[0];
  } catch (error) {
    return failure('Error', `cannot start ${quote(program)}: ${whyNot(error, work)}`);
  }
  const release = execution.guard(child.pid);
  const output = new Output(execution.output, secrets.mask);
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].on('data', (bytes: Buffer) => output.push(stream, bytes));
  }
  // A command is free to exit without reading its input.
  child.stdin.on('error', () => undefined).end(work.stdin);

  await groupEnded(child, lifetimeOf(child), execution);
  release();
  const tail = output.end();
  return child.exitCode === 0 ? { exitCode: 0 } : exitFailure(child, tail);
}

/** The worker's environment, then the command's `env`, then the run's own variables. */
function environmentFor(
  { env = {} }: CommandWork,
  grant: Grant,
  secrets: Secrets,
): NodeJS.ProcessEnv {
  const variables = secrets.environment;
  // A worker may itself be running in an indexed Kubernetes Job.
  variables.delete('JOB_COMPLETION_INDEX');
  for (const [name, given] of Object.entries(env)) {
    variables.set(name, secrets.resolve(`env ${quote(name)}`, given));
  }
  variables.set('CRONLEDGER_RUN_ID', grant.id);
  variables.set('CRONLEDGER_SCHEDULED_AT', toIso(grant.scheduledAt));
  variables.set('CRONLEDGER_ATTEMPT', String(grant.attempt));
  if (grant.trace !== undefined) variables.set('TRACEPARENT', grant.trace);
  if (grant.index !== undefined) variables.set('JOB_COMPLETION_INDEX', String(grant.index));
  return Object.fromEntries(variables);
}

function folderOf({ workingDir }: CommandWork): string | undefined {
  return workingDir?.replace(/^~(?=\/|$)/, homedir);
}

function whyNot(error: unknown, work: CommandWork): string {
  const workingDir = folderOf(work);
  if (workingDir && !existsSync(workingDir))
    return `workingDir ${quote(workingDir)} does not exist`;
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'ENOENT') return 'no such program (ENOENT)';
  return code === 'EACCES' ? 'it is not executable (EACCES)' : messageOf(error);
}
