import { randomBytes } from 'node:crypto';
import { kindOf, type Template } from '#core';

/** Scripts never look inside the work: Lua's JSON would round its numbers and lose empty lists. */
export function encodeTemplate({ work, ...template }: Template): object {
  const need = 'job' in work ? { job: work.job } : { kind: kindOf(work) };
  return { ...template, ...need, work: JSON.stringify(work) };
}

/** The id of a run that is not a tick's own. It has no hyphen, so it cannot be taken for one. */
export function newRunId(): string {
  return `run_${randomBytes(10).toString('hex')}`;
}
