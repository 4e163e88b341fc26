import { is, quote } from '#core';
import type { Draft } from '../reading.js';
import type { Setting } from '../setting.js';
import type { WorkerEnvironment } from './environment.js';
import { draftOf } from './metadata.js';
import { readPod } from './pod.js';

const SAME_NAMES = ['activeDeadlineSeconds', 'backoffLimit', 'ttlSecondsAfterFinished'];

const MAX_PARALLELISM = 1000;

export interface JobContext {
  environment: WorkerEnvironment;
}

export function readJob(manifest: Setting, { environment }: JobContext): Draft[] {
  const owners = manifest.get('metadata').get('ownerReferences').items();
  const maker = owners.find((owner) =>
    /(cron|scheduled|scaled)job$/i.test(owner.get('kind').text() ?? ''),
  );
  if (maker) {
    manifest.settle();
    maker.notice(`this Job is a past run of ${quote(maker.get('name').text())}, so it is left out`);
    return [];
  }
  const draft = draftOf('jobs', manifest);
  const held = readJobSpec(draft, manifest.get('spec'), environment);
  held?.notice('this Job is suspended, so it is left out until that is changed');
  const started = manifest.get('status').get('startTime', 'completionTime');
  if (started.given && !held)
    started.notice('this Job has already run in its cluster, and runs once more here');
  return held ? [] : [draft];
}

/** Returns the setting that keeps the Job from starting, if there is one. */
export function readJobSpec(
  draft: Draft,
  spec: Setting,
  environment: WorkerEnvironment,
): Setting | undefined {
  for (const name of SAME_NAMES) draft.set({ [name]: spec.get(name).number() }, spec.get(name));
  // These tie pods to their Job, and mean nothing without pods.
  for (const name of ['selector', 'manualSelector']) spec.get(name).settle();
  spec.allow({ podReplacementPolicy: 'Failed', managedBy: 'kubernetes.io/job-controller' });
  const replacement = spec.get('podReplacementPolicy');
  if (replacement.given && replacement.text() !== 'Failed')
    replacement.notice('an attempt is retried only once its process is gone');

  const mode = spec.get('completionMode');
  const indexed = /^indexed$/i.test(mode.text()?.trim() ?? '');
  if (mode.text() !== 'NonIndexed') draft.set({ completionMode: mode.text() }, mode);
  const none = readCounts(draft, spec.get('completions'), spec.get('parallelism'));
  readFailurePolicy(draft, spec);

  const template = spec.get('template');
  template.get('metadata').settle();
  readPod(draft, template.get('spec'), indexed, environment);
  return spec.get('suspend').flag() ? spec.get('suspend') : none;
}

/** Returns the count that is 0, if either is. */
function readCounts(draft: Draft, completions: Setting, parallelism: Setting): Setting | undefined {
  const zero = [completions, parallelism].find((count) => count.number() === 0);
  if (zero) return zero;
  const width = parallelism.number();
  if (!completions.given && width !== undefined && width > 1) {
    draft.set({ completions: width }, parallelism);
    parallelism.notice(
      `without "completions", one success is enough for Kubernetes; here all ${width} must succeed`,
    );
  }
  if (width !== undefined && width > MAX_PARALLELISM)
    parallelism.notice(`at most ${MAX_PARALLELISM} attempts of a run are under way at once`);
  draft.set({ completions: completions.number() }, completions);
  draft.set({ parallelism: width && Math.min(width, MAX_PARALLELISM) }, parallelism);
  return undefined;
}

function readFailurePolicy(draft: Draft, spec: Setting): void {
  const perIndex = spec.get('backoffLimitPerIndex');
  if (perIndex.given) {
    const shared = (perIndex.number() ?? 0) * (spec.get('completions').number() ?? 1);
    const backoffLimit = Math.min(
      spec.get('backoffLimit').number() ?? Infinity,
      shared,
      2 ** 31 - 1,
    );
    draft.set({ backoffLimit }, perIndex);
    perIndex.notice(`the indexes share one budget here, of ${backoffLimit} retries`);
  }

  const policy = spec.get('podFailurePolicy').get('rules');
  const rules = policy.items().flatMap((rule) => {
    const codes = rule.get('onExitCodes');
    if (!codes.given) {
      rule
        .settle()
        .notice(
          'only rules on exit codes are honoured; an attempt lost with its worker counts as a failure',
        );
      return [];
    }
    codes.get('containerName');
    const action = rule.get('action');
    const failsIndex = action.word() === 'FailIndex';
    if (failsIndex) action.notice('this fails the whole run here, not only the index');
    const values = codes
      .get('values')
      .items()
      .map((code) => code.number());
    const onExitCodes = is.defined({ operator: codes.get('operator').text(), values });
    return { action: failsIndex ? 'FailJob' : action.word(), onExitCodes };
  });
  if (rules.length > 0) draft.set({ failurePolicy: { rules } }, policy);
}
