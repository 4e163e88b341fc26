import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { type CommandWork, messageOf, quote, toIso } from '#core';
import type { Grant, Report } from '#redis';
import { decodeTrace } from '../operations/trace-context.js';
import { endGroup, exitFailure, lifetimeOf, outputRead } from '../processes/ending.js';
import { groupGone, isGroupAlive } from '../processes/group.js';
import { type HeldCommand, SHELL, spawnHeld } from '../processes/held-command.js';
import { Output } from '../processes/output.js';
import { type Execution, failure } from './executor.js';
import type { Secrets } from './secrets.js';
import { upstreamJson } from './upstream-json.js';

/** Runs a command in a process group of its own, and resolves only when the whole group is gone. */
export async function runCommand(
  work: CommandWork,
  execution: Execution,
  secrets: Secrets,
): Promise<Report> {
  const argv = typeof work.command === 'string' ? [SHELL, '-c', work.command] : work.command;
  let command: HeldCommand;
  try {
    const env = environmentFor(work, execution.grant, secrets);
    command = await spawnHeld(argv, { cwd: folderOf(work), env });
  } catch (error) {
    return failure('Error', `cannot start ${quote(argv[0])}: ${whyNot(error, work)}`);
  }
  const { child, group } = command;
  const life = lifetimeOf(child);
  const guard = execution.guard(group);
  const output = new Output(execution.output, secrets.mask);
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].on('data', (bytes: Buffer) => output.push(stream, bytes));
  }
  // A command is free to exit without reading its input.
  child.stdin.on('error', () => undefined).end(work.stdin);

  await guard.ready;
  if (execution.stop.cause) command.abandon();
  else command.begin();

  await life.exited;
  if (work.waitForBackground) await groupGone(group);
  else await endBackground(group, execution);
  guard.release();
  // As in cron: a process that has left the group is still at work while it holds the output open.
  if (work.waitForBackground) await Promise.race([life.closed, execution.stop.ordered]);
  await outputRead(child, life);
  const tail = output.end();
  return child.exitCode === 0 ? { exitCode: 0 } : exitFailure(child, tail);
}

/** As when a container's main process exits, what it left in the background ends with it. */
function endBackground(group: number, execution: Execution): Promise<void> {
  if (!execution.stop.cause && isGroupAlive(group))
    execution.log(
      'warn',
      'stopping what the command left running; waitForBackground lets it finish',
    );
  return endGroup(group, execution);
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
  // What the worker was started with belongs to another trace.
  if (grant.trace !== undefined)
    for (const name of ['TRACESTATE', 'BAGGAGE']) variables.delete(name);
  for (const [name, given] of Object.entries(env)) {
    variables.set(name, secrets.resolve(`env ${quote(name)}`, given));
  }
  variables.set('CRONLEDGER_RUN_ID', grant.id);
  variables.set('CRONLEDGER_SCHEDULED_AT', toIso(grant.scheduledAt));
  variables.set('CRONLEDGER_ATTEMPT', String(grant.attempt));
  const upstream = upstreamJson(grant);
  if (upstream) variables.set('CRONLEDGER_UPSTREAM', upstream);
  else variables.delete('CRONLEDGER_UPSTREAM');
  for (const [name, value] of Object.entries(decodeTrace(grant.trace)))
    variables.set(name.toUpperCase().replace(/\W/g, '_'), value);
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
