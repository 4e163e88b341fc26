import {
  type DefinitionSet,
  InputError,
  isJob,
  parseSet,
  type Problem,
  under,
  validatePayload,
} from '#core';

type Sections = Partial<Record<'schedules' | 'jobs' | 'calendars' | 'windows', unknown>>;

/** Checks definitions that come from code, in which a job may bring a schema for its payload. */
export async function checkDefinitions(sections: Sections): Promise<DefinitionSet> {
  const problems: Problem[] = [];
  const set = parseSet(sections, problems);
  if (problems.length > 0) throw new InputError(problems);

  for (const section of ['schedules', 'jobs'] as const) {
    for (const [name, { job }] of Object.entries(
      (sections[section] ?? {}) as Record<string, { job?: unknown }>,
    )) {
      if (!isJob(job)) continue;
      const { payload } = set.schedules.get(name) as { payload?: unknown };
      await validatePayload(job.schema, payload).catch((error: unknown) => {
        if (!(error instanceof InputError)) throw error;
        problems.push(...under([section, name], error.problems));
      });
    }
  }
  if (problems.length > 0) throw new InputError(problems, 'InvalidPayload');
  return set;
}
