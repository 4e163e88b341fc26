import { is, quote } from '#core';
import type { Draft } from '../reading.js';
import type { Setting } from '../setting.js';
import type { WorkerEnvironment } from './environment.js';
import { readResources } from './resources.js';
import { Variables } from './variables.js';

// What the API server fills in, and so nobody asked for.
const POD_DEFAULTS = { dnsPolicy: 'ClusterFirst', schedulerName: 'default-scheduler' };
const CONTAINER_DEFAULTS = {
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
};

/** A lone container with a command runs on the worker. Any other pod needs a handler. */
export function readPod(
  draft: Draft,
  pod: Setting,
  indexed: boolean,
  environment: WorkerEnvironment,
): void {
  pod.allow(POD_DEFAULTS);
  const [timeout, grace] = [
    pod.get('activeDeadlineSeconds'),
    pod.get('terminationGracePeriodSeconds'),
  ];
  draft.set({ attemptTimeoutSeconds: timeout.number() }, timeout);
  draft.set({ terminationGracePeriodSeconds: grace.number() }, grace);
  const restart = pod.get('restartPolicy');
  if (/^onfailure$/i.test(restart.text()?.trim() ?? ''))
    restart.notice('a failure is retried as a new attempt, counted as under "Never"');

  const containers = pod.get('containers').items();
  const initContainers = pod.get('initContainers').items();
  const [first] = containers;
  if (!first) throw pod.get('containers').missing('a container');
  for (const container of [...initContainers, ...containers]) {
    container.allow(CONTAINER_DEFAULTS);
    for (const key of ['name', 'image', 'imagePullPolicy']) container.get(key);
  }
  readResources(draft, containers);

  const alone = containers.length + initContainers.length === 1;
  if (alone && first.get('command').items().length > 0) {
    const [env, folder] = [first.get('env'), first.get('workingDir')];
    const variables = new Variables(first, indexed);
    for (const [name, from] of variables.fromCluster) environment.addVariable(draft, name, from);
    if (variables.hasEnvFrom) environment.addSources(draft, first.get('envFrom'));
    draft.set({ command: variables.command() }, first.get('command'));
    draft
      .set({ env: variables.env() }, env)
      .set({ workingDir: folder.text() || undefined }, folder);
    first
      .get('image')
      .notice(
        'images are not run; the command runs on the worker itself, which needs --allow-commands',
      );
    return;
  }
  const payload = is.defined({
    initContainers: initContainers.length > 0 ? initContainers.map(describe) : undefined,
    containers: containers.map(describe),
  });
  draft.set({ job: draft.name, payload }, pod.get('containers'));
  const [reference] = /(?<!\$)\$\([A-Z_][A-Z\d_]*\)/.exec(JSON.stringify(payload)) ?? [];
  if (reference)
    pod
      .get('containers')
      .notice(`${reference} and any other $(VAR) reach the handler as written, for it to fill in`);
  const why = alone ? 'this container has no "command"' : 'this pod has several containers';
  (alone ? first : pod.get('containers')).notice(
    `images are not run, and ${why}, so it becomes the job ${quote(draft.name)}, which needs a handler`,
  );
}

/** What a handler needs to do a container's work. */
function describe(container: Setting): object {
  const keys = ['name', 'image', 'command', 'args', 'workingDir', 'env', 'envFrom'];
  return is.defined(
    Object.fromEntries(keys.map((key) => [key, container.get(key).settle().value ?? undefined])),
  );
}
