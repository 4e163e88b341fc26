import { kindOf, type Template } from '#core';

/** Scripts never look inside the work: Lua's JSON would round its numbers and lose empty lists. */
export function encodeTemplate({ work, ...template }: Template): object {
  const need = 'job' in work ? { job: work.job } : { kind: kindOf(work) };
  return { ...template, ...need, work: JSON.stringify(work) };
}
