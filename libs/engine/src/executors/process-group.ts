import { readdirSync, readFileSync } from 'node:fs';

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
  if (process.platform !== 'linux') return true;
  return readdirSync('/proc').some((entry) => {
    const [state, , memberOf] = /^\d+$/.test(entry) ? statOf(entry) : [];
    return Number(memberOf) === group && state !== 'Z';
  });
}

/** The fields of /proc/PID/stat after the program's name, which may itself hold spaces. */
function statOf(pid: string): string[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  } catch {
    return [];
  }
}
