// Ends a worker's process groups when the worker cannot: it is dead, frozen, or its event loop is
// blocked. Orders come as lines of JSON on standard input, and the end of input means it is gone.
// An empty line is answered with one byte, which says that the orders before it are in force.
import { createInterface } from 'node:readline';
import { signalGroup } from '../processes/group.js';
import type { Order } from '../processes/watchdog.js';
import { after, monotonic } from '../support/timer.js';

const groups = new Map<number, (() => void)[]>();

// A service manager may signal all of a unit's processes at once, and the worker still has to drain.
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => undefined);

// With the worker dead, nobody reads the answers, and its groups must still be killed.
process.stdout.on('error', () => undefined);

function obey({ group, release, terminateAt, killAt }: Order): void {
  for (const cancel of groups.get(group) ?? []) cancel();
  const at = (time: number | undefined, signal: NodeJS.Signals): (() => void)[] =>
    time === undefined ? [] : [after(time - monotonic(), () => signalGroup(group, signal))];
  if (release) groups.delete(group);
  else groups.set(group, [...at(terminateAt, 'SIGTERM'), ...at(killAt, 'SIGKILL')]);
}

createInterface({ input: process.stdin })
  .on('line', (line) => {
    if (line === '') process.stdout.write('.');
    // A worker killed in mid-write leaves half a line.
    else if (line.endsWith('}')) obey(JSON.parse(line) as Order);
  })
  .on('close', () => {
    for (const group of groups.keys()) signalGroup(group, 'SIGKILL');
    process.exit();
  });
