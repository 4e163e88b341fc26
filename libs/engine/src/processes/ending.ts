import type { ChildProcess } from 'node:child_process';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Report } from '#redis';
import { type Execution, failure } from '../executors/executor.js';
import { after } from '../support/timer.js';
import { isGroupAlive, signalGroup } from './group.js';

const POLL_MS = 25;

// A process that left the group can hold the output pipes open for ever.
const OUTPUT_WAIT_MS = 200;

export interface Lifetime {
  exited: Promise<unknown>;
  closed: Promise<unknown>;
}

export function lifetimeOf(child: ChildProcess): Lifetime {
  const closed = new Promise((resolve) => child.once('close', resolve));
  // A process that could not be spawned closes without exiting.
  return {
    closed,
    exited: Promise.race([new Promise((resolve) => child.once('exit', resolve)), closed]),
  };
}

/** Resolves when the child has exited, its whole group is gone, and its output has been read. */
export async function groupEnded(
  child: ChildProcess,
  life: Lifetime,
  execution: Execution,
): Promise<void> {
  await life.exited;
  const group = child.pid;
  if (group === undefined) return;

  // As when a container's main process exits, what it left in the background ends with it.
  if (!execution.stop.cause) signalGroup(group, 'SIGTERM');
  const spare = after(execution.grant.graceMs, () => signalGroup(group, 'SIGKILL'));
  while (isGroupAlive(group)) await sleep(POLL_MS);
  spare();

  await new Promise<void>((resolve) => {
    const stopWaiting = after(OUTPUT_WAIT_MS, resolve);
    void life.closed.then(stopWaiting).then(resolve);
  });
  child.stdout?.destroy();
  child.stderr?.destroy();
}

/** The failure that a process's exit amounts to. Death by a signal has the code that a shell gives. */
export function exitFailure(
  { exitCode, signalCode }: ChildProcess,
  tail: string,
  prefix = '',
): Report {
  const ending =
    prefix + (signalCode ? `killed by ${signalCode}` : `exit code ${String(exitCode)}`);
  return {
    ...failure('ExitCode', tail ? `${ending}: ${tail}` : ending),
    exitCode: signalCode ? 128 + constants.signals[signalCode] : (exitCode ?? undefined),
  };
}
