import {
  type DefinitionSet,
  groupFor,
  InputError,
  isJob,
  parseSet,
  type Problem,
  under,
  validatePayload,
} from '#core';

type Sections = Partial<Record<'schedules' | 'jobs' | 'calendars' | 'windows', unknown>>;

/** Checks definitions that come from code, in which a job may bring a schema and a group function. */
export async function checkDefinitions(sections: Sections): Promise<DefinitionSet> {
  const problems: Problem[] = [];
  const set = parseSet(sections, problems);
  if (problems.length > 0) throw new InputError(problems);

  for (const section of ['schedules', 'jobs'] as const) {
    for (const [name, { job }] of Object.entries(
      (sections[section] ?? {}) as Record<string, { job?: unknown }>,
    )) {
      if (!isJob(job)) continue;
      const schedule = set.schedules.get(name) as { payload?: unknown; group?: string };
      try {
        const parsed = await validatePayload(job.schema, schedule.payload);
        const group = schedule.group ?? groupFor(job, parsed);
        if (group !== undefined) schedule.group = group;
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        problems.push(...under([section, name], error.problems));
      }
    }
  }
  if (problems.length > 0) throw new InputError(problems, 'InvalidPayload');
  return set;
}
