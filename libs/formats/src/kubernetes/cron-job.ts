import type { Draft } from '../reading.js';
import type { Setting } from '../setting.js';
import type { WorkerEnvironment } from './environment.js';
import { type JobContext, readJobSpec } from './job.js';
import { draftOf } from './metadata.js';
import { readRobfig } from './robfig.js';

/** What a CronJob means by the fields that it leaves out, where that is not what we would. */
export const CRON_JOB_DEFAULTS = {
  dst: 'wall-clock',
  concurrencyPolicy: 'Allow',
  successfulJobsHistoryLimit: 3,
  failedJobsHistoryLimit: 1,
} as const;

const HISTORY_LIMITS = ['successfulJobsHistoryLimit', 'failedJobsHistoryLimit'] as const;

export function readCronJob(manifest: Setting, { environment }: JobContext): Draft[] {
  const spec = manifest.get('spec');
  const draft = draftOf('schedules', manifest).set(
    { ...readRobfig(spec.get('schedule')) },
    spec.get('schedule'),
  );
  return [readPolicy(draft.set(CRON_JOB_DEFAULTS), spec, spec.get('timeZone'), environment)];
}

export function readTzCronJob(manifest: Setting, { environment }: JobContext): Draft[] {
  const spec = manifest.get('spec');
  const { dst, concurrencyPolicy } = CRON_JOB_DEFAULTS;
  const draft = draftOf('schedules', manifest).set(
    { ...readRobfig(spec.get('schedule'), 1) },
    spec.get('schedule'),
  );
  const [lower, camel] = [spec.get('timezone'), spec.get('timeZone')];
  if (lower.given && camel.given && lower.word() !== camel.word())
    throw camel.refusal('"timezone" names another zone; keep one of them');
  if (camel.given && !lower.given)
    camel.notice(
      'this is honoured, but cronjobber reads only "timezone", so it may have fired at other times',
    );
  if (!HISTORY_LIMITS.every((limit) => spec.has(limit)))
    spec.notice(
      'without a history limit cronjobber keeps every Job; here the latest 100 runs are kept',
    );
  return [
    readPolicy(
      draft.set({ dst, concurrencyPolicy }),
      spec,
      lower.given ? lower : camel,
      environment,
    ),
  ];
}

function readPolicy(
  draft: Draft,
  spec: Setting,
  zone: Setting,
  environment: WorkerEnvironment,
): Draft {
  if (zone.text()?.trim()) draft.set({ timeZone: zone.word() }, zone);
  for (const limit of HISTORY_LIMITS)
    draft.set({ [limit]: spec.get(limit).number() }, spec.get(limit));

  const policy = spec.get('concurrencyPolicy');
  if (policy.text()) draft.set({ concurrencyPolicy: policy.word() }, policy);
  if (/^\s*replace\s*$/i.test(policy.text() ?? ''))
    policy.notice('the new run starts once the old one is gone; Kubernetes does not wait');

  const deadline = spec.get('startingDeadlineSeconds');
  if (deadline.given) {
    const seconds = deadline.number() === 0 ? 1 : deadline.number();
    draft.set({ startingDeadlineSeconds: seconds }, deadline);
    deadline.notice(
      `a run must start within ${String(seconds)} s; Kubernetes only has to create its Job by then`,
    );
  }

  const template = spec.get('jobTemplate');
  template.get('metadata').settle();
  const held = readJobSpec(draft, template.get('spec'), environment);
  const suspend = spec.get('suspend').flag() ? spec.get('suspend') : held;
  suspend?.notice(
    'this schedule is imported suspended, so its ticks are skipped; once it is resumed, ' +
      'nothing that it missed fires',
  );
  return draft.set({ suspend: suspend && true });
}
