import { CronledgerError, type WorkKind } from '#core';

/** Throws if the caller may not create or alter work of this kind. */
export type Guard = (kind: WorkKind) => void;

export const ANY_WORK: Guard = () => undefined;

const FLAGS = { command: '--allow-commands', http: '--allow-http' };

export function onlyAllowing(allowed: WorkKind[]): Guard {
  return (kind) => {
    if (kind === 'job' || allowed.includes(kind)) return;
    throw new CronledgerError(
      'NotAllowed',
      `this is "${kind}" work, and the server was not started with ${FLAGS[kind]}`,
    );
  };
}
