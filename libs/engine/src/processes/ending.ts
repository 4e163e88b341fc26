import type { ChildProcess } from 'node:child_process';
import { constants } from 'node:os';
import type { Report } from '#redis';
import { type Execution, failure } from '../executors/executor.js';
import { after } from '../support/timer.js';
import { groupGone, signalGroup } from './group.js';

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

/** Stops what is left of a group whose first process has exited, and resolves when it is gone. */
export async function endGroup(group: number, { stop, grant }: Execution): Promise<void> {
  if (!stop.cause) signalGroup(group, 'SIGTERM');
  const spare = after(grant.graceMs, () => signalGroup(group, 'SIGKILL'));
  await groupGone(group);
  spare();
}

/** Reads the last of the output of a group that is gone. */
export async function outputRead(child: ChildProcess, life: Lifetime): Promise<void> {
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
