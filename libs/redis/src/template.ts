import { kindOf, type Template } from '#core';

/** Scripts never look inside the work: Lua's JSON would round its numbers and lose empty lists. */
export function encodeTemplate(template: Template): object {
  const { work } = template;
  const need = 'job' in work ? { job: work.job } : { kind: kindOf(work) };
  return Object.assign(need, template, { work: JSON.stringify(work) });
}
