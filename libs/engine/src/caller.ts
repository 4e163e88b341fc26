import { hostname } from 'node:os';
import { CronledgerError, type WorkKind } from '#core';

/** On whose behalf a ledger acts. */
export interface Caller {
  /** For the record of edits. It is the process's own word, not a proof. */
  name: string;
  /** Throws if the caller may not create or alter work of this kind. */
  check: (kind: WorkKind) => void;
  /** Names an option in a message, as this caller would give it. */
  option: (name: 'force' | 'downstream') => string;
}

export const THIS_PROCESS: Caller = {
  name: `${process.env.USER ?? String(process.getuid?.())}@${hostname()}`,
  check: () => undefined,
  option: (name) => `--${name}`,
};

const FLAGS = { command: '--allow-commands', http: '--allow-http' };

export type HttpClient = 'the HTTP API' | 'the dashboard';

export function overHttp(allowed: WorkKind[], via: HttpClient = 'the HTTP API'): Caller {
  return {
    name: `${via} on ${hostname()}`,
    option: (name) => `the option "${name}"`,
    check(kind): void {
      if (kind === 'job' || allowed.includes(kind)) return;
      throw new CronledgerError(
        'NotAllowed',
        `this is "${kind}" work, and the server was not started with ${FLAGS[kind]}`,
      );
    },
  };
}
