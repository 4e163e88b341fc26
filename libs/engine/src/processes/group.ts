import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 25;

/** Signals every process in a group. Returns false if there is none that could be signalled. */
export function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

/** Zombies do not count: in a container without an init process, nothing ever reaps them. */
export function isGroupAlive(group: number): boolean {
  if (!signalGroup(group, 0)) return false;
  // One look can miss a process that forks and exits meanwhile.
  return process.platform !== 'linux' || (liveMemberOf(group) ?? liveMemberOf(group)) !== undefined;
}

export async function groupGone(group: number): Promise<void> {
  while (isGroupAlive(group)) {
    // The wait may last hours, and watching one process costs far less than listing them all.
    const member = process.platform === 'linux' ? liveMemberOf(group) : undefined;
    do await sleep(POLL_MS);
    while (member !== undefined && groupOf(member) === group);
  }
}

/** The bytes that each group's processes hold. On Linux, mapped files are left out. */
export function memoryOfGroups(groups: ReadonlySet<number>): Map<number, number> {
  const totals = new Map<number, number>();
  const add = (group: number, kibibytes: number): void => {
    totals.set(group, (totals.get(group) ?? 0) + kibibytes * 1024);
  };
  if (process.platform === 'linux') {
    for (const { pid, group } of liveProcesses().filter((one) => groups.has(one.group))) {
      const held = readProc(pid, 'status').matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm);
      for (const [, kibibytes] of held) add(group, Number(kibibytes));
    }
  } else {
    const table = execFileSync('ps', ['-A', '-o', 'pgid=,rss='], { encoding: 'utf8' });
    for (const [, group, kibibytes] of table.matchAll(/(\d+) +(\d+)/g))
      add(Number(group), Number(kibibytes));
  }
  return totals;
}

function liveMemberOf(group: number): string | undefined {
  return liveProcesses().find((one) => one.group === group)?.pid;
}

function liveProcesses(): { pid: string; group: number }[] {
  return readdirSync('/proc').flatMap((pid) => {
    const group = /^\d+$/.test(pid) ? groupOf(pid) : undefined;
    return group === undefined ? [] : { pid, group };
  });
}

/** Nothing for a process that has ended. */
function groupOf(pid: string): number | undefined {
  const stat = readProc(pid, 'stat');
  // The program's name comes first, and may itself hold spaces and brackets.
  const [state, , group] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return group === undefined || state === 'Z' ? undefined : Number(group);
}

/** Empty for a process that has just ended. */
function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return '';
  }
}
