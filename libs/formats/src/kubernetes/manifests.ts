import { type FieldPath, quote } from '#core';
import { type Draft, orRefusal, type ReadContext, type Reading } from '../reading.js';
import { isSlip, Setting } from '../setting.js';
import type { Source } from '../sources.js';
import { readCronJob, readTzCronJob } from './cron-job.js';
import { WorkerEnvironment } from './environment.js';
import { type JobContext, readJob } from './job.js';
import { readScaled } from './keda.js';
import { functionsIn, type KubelessContext, readFunction, readTrigger } from './kubeless.js';

type KindReader = (
  manifest: Setting,
  context: ReadContext & JobContext & KubelessContext,
) => Draft[];

/** By kind in lower case: the API groups in which it means that, and its reader. */
const KINDS = new Map<string, [groups: RegExp, read: KindReader]>([
  ['cronjob', [/^batch\//i, readCronJob]],
  ['scheduledjob', [/^batch\//i, readCronJob]],
  ['job', [/^(batch|extensions)\//i, readJob]],
  ['tzcronjob', [/^cronjobber\./i, readTzCronJob]],
  ['scaledobject', [/^keda\./i, readScaled]],
  ['scaledjob', [/^keda\./i, readScaled]],
  ['cronjobtrigger', [/^kubeless\.io\//i, readTrigger]],
  ['function', [/^kubeless\.io\//i, readFunction]],
]);

const TEXT_KEYS = new Set<unknown>([
  'name',
  'namespace',
  'command',
  'args',
  'value',
  'function-name',
]);

const isText = (path: FieldPath): boolean =>
  !path.includes('payload') && (TEXT_KEYS.has(path.at(-1)) || path.at(-2) === 'labels');

interface Manifest {
  root: Setting;
  kind: string;
  read: KindReader | undefined;
}

/** Reads Kubernetes objects, in YAML or JSON. */
export function readManifests(sources: Source[], context: ReadContext): Reading[] {
  const found = sources.flatMap((source) =>
    source.documents.flatMap((document) =>
      orRefusal(source, () => {
        const root = new Setting(document.read({ isText, manifest: true }), [], document.lineOf);
        return manifestsIn(root).map((manifest) => ({ ...manifest, source }));
      }),
    ),
  );
  const manifests = found.filter((one) => 'root' in one);
  const ofKind = (reader: KindReader): Setting[] =>
    manifests.filter(({ read }) => read === reader).map(({ root }) => root);
  const environment = new WorkerEnvironment();
  const whole = {
    ...context,
    environment,
    ...functionsIn(ofKind(readFunction), ofKind(readTrigger)),
  };

  const readings = found.flatMap((one) => {
    if (!('root' in one)) return one;
    const { root, source, kind, read } = one;
    return root.translate(source, (manifest) => {
      for (const key of ['apiVersion', 'kind', 'metadata', 'status']) manifest.get(key).settle();
      if (read) return read(manifest, whole);
      manifest
        .settle()
        .get('kind')
        .notice(`${quote(kind)} holds no schedule, so it is left out`);
      return [];
    });
  });
  environment.settle();
  return readings;
}

/** The items of a typed list, as the API returns it, have no kind of their own. */
function manifestsIn(root: Setting, listed?: string): Manifest[] {
  if (root.path.length > 20) throw root.refusal('lists nest at most 10 deep');
  if (Array.isArray(root.value)) return root.items().flatMap((item) => manifestsIn(item));
  const kind = listed && !root.has('kind') ? listed : root.get('kind').word();
  if (/list$/i.test(kind) && root.has('items'))
    return root
      .get('items')
      .items()
      .flatMap((item) => manifestsIn(item, kind.slice(0, -4)));
  const meant = ['CronJob', 'TZCronJob', 'ScaledObject', 'CronJobTrigger'].find((one) =>
    isSlip(kind.normalize('NFKC'), one),
  );
  if (meant && !KINDS.has(kind.toLowerCase()) && root.has('spec'))
    throw root.get('kind').refusal(`unknown kind ${quote(kind)}; did you mean "${meant}"?`);
  const version = root.get('apiVersion').text()?.trim();
  const [groups, read] = KINDS.get(kind.toLowerCase()) ?? [];
  const known = version === undefined || groups?.test(version);
  return [
    {
      root,
      kind: groups && !known ? `${kind} of ${version}` : kind,
      read: known ? read : undefined,
    },
  ];
}
