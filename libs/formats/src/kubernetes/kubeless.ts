import { collect, quote } from '#core';
import { Draft } from '../reading.js';
import type { Setting } from '../setting.js';
import { CRON_JOB_DEFAULTS } from './cron-job.js';
import { draftOf, nameOf, qualified } from './metadata.js';
import { readResources } from './resources.js';
import { readRobfig } from './robfig.js';

const DEFAULT_TIMEOUT_SECONDS = 180;

// These make up the function's code, for which one notice is enough.
const CODE = ['handler', 'runtime', 'function', 'function-content-type', 'checksum', 'deps'];

export interface KubelessContext {
  /** The run options of the Functions in all the files, by job name. */
  functions: Map<string, Draft['fields']>;
  /** The jobs that triggers name. */
  triggered: Set<string>;
}

/** What is wrong with any of these is reported when it is read for itself. */
export function functionsIn(functions: Setting[], triggers: Setting[]): KubelessContext {
  const context: KubelessContext = { functions: new Map(), triggered: new Set() };
  for (const one of functions)
    collect([], [], () => context.functions.set(nameOf(one), optionsOf(one)));
  for (const one of triggers) collect([], [], () => context.triggered.add(jobOf(one)));
  return context;
}

export function readTrigger(manifest: Setting, { functions }: KubelessContext): Draft[] {
  const spec = manifest.get('spec');
  const [schedule, target, payload] = [
    spec.get('schedule'),
    spec.get('function-name'),
    spec.get('payload'),
  ];
  const job = jobOf(manifest);
  const options = functions.get(job);
  target.notice(
    `this becomes the job ${quote(job)}, which needs a handler; an error in it is retried, ` +
      'where Kubeless counted any reply as a success',
  );
  if (!options)
    target.notice(
      'this Function is not in the files, so its timeout and resources are not applied',
    );
  return [
    draftOf('schedules', manifest)
      .set({ ...readRobfig(schedule) }, schedule)
      .set(CRON_JOB_DEFAULTS)
      .set({ job, ...options }, target)
      .set({ payload: payload.value ?? undefined }, payload),
  ];
}

export function readFunction(manifest: Setting, { triggered }: KubelessContext): Draft[] {
  const job = nameOf(manifest);
  const spec = manifest.get('spec');
  if (triggered.has(job)) {
    optionsOf(manifest);
    const code = CODE.map((key) => spec.get(key)).find(({ given }) => given);
    code?.notice(`a Function's code is not run; move it to the handler of ${quote(job)}`);
  } else {
    manifest
      .settle()
      .get('kind')
      .notice(`no CronJobTrigger in the files names ${quote(job)}, so it is left out`);
  }
  return [];
}

function jobOf(trigger: Setting): string {
  return qualified(trigger, trigger.get('spec').get('function-name').word());
}

function optionsOf(manifest: Setting): Draft['fields'] {
  const spec = manifest.get('spec');
  const timeout = spec.get('timeout');
  const seconds = timeout.value === '' ? undefined : timeout.number();
  const draft = new Draft('jobs', '', manifest).set({
    activeDeadlineSeconds: seconds ?? DEFAULT_TIMEOUT_SECONDS,
  });
  const template = spec.get('deployment').get('spec').get('template');
  const [container] = template.get('spec').get('containers').items();
  container?.get('name');
  if (container) readResources(draft, [container]);
  return draft.fields;
}
