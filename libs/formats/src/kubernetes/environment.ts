import { createHash } from 'node:crypto';
import { groupBy, quote, type Secret } from '#core';
import type { Draft } from '../reading.js';
import type { Setting } from '../setting.js';

/** What a container takes from its cluster. */
interface Use {
  draft: Draft;
  setting: Setting;
  /** In words. Two uses with one origin get one value. */
  origin: string;
}

const KINDS = [
  ['Secret', 'secretKeyRef', 'secretRef'],
  ['ConfigMap', 'configMapKeyRef', 'configMapRef'],
] as const;

/**
 * Each pod has an environment of its own, but all commands on a worker share one. This gathers what
 * the manifests need from it, so that no variable is asked to hold two values.
 */
export class WorkerEnvironment {
  readonly #variables: (Use & { name: string })[] = [];
  readonly #wholeSources: Use[] = [];

  /** For a `valueFrom`. */
  addVariable(draft: Draft, name: string, setting: Setting): void {
    this.#variables.push({ draft, name, setting, origin: originOf(draft, setting) });
  }

  /** For an `envFrom`. */
  addSources(draft: Draft, setting: Setting): void {
    const origins = setting.items().map((item) => originOf(draft, item));
    this.#wholeSources.push({ draft, setting, origin: origins.join(' and ') });
  }

  /** Gives each origin of a contested name a variable of its own, and says what to set. */
  settle(): void {
    for (const [name, uses] of groupBy(this.#variables, (use) => use.name)) {
      const rivalOf = rivals(uses);
      for (const use of uses) {
        const rival = rivalOf(use);
        if (rival) separate(name, use, rival);
        else explainShared(name, use);
      }
    }
    const rivalOf = rivals(this.#wholeSources);
    for (const use of this.#wholeSources) {
      const rival = rivalOf(use);
      const collision = rival
        ? `; ${quote(rival.draft.name)} takes its own from ${rival.origin}, so any name that both have collides: use separate workers`
        : '';
      use.setting.notice(
        `Secrets and ConfigMaps are not read; set the variables of ${use.origin} in the worker's environment, which all its commands share${collision}`,
      );
    }
  }
}

/** Finds for a use one with another origin. */
function rivals(uses: Use[]): (use: Use) => Use | undefined {
  const [first] = uses;
  const other = uses.find(({ origin }) => origin !== first?.origin);
  return ({ origin }) => (origin === first?.origin ? other : first);
}

function separate(name: string, { draft, setting, origin }: Use, rival: Use): void {
  // From the origin alone, so that the name stays the same when manifests come and go.
  const hash = createHash('sha256').update(origin).digest('hex').slice(0, 8).toUpperCase();
  const fromEnv = `${name}_${hash}`;
  const env = draft.fields.env as Record<string, string | Secret> | undefined;
  draft.set({ env: { ...env, [name]: { fromEnv } } }, setting);
  setting.notice(
    `${quote(name)} collides: this takes it from ${origin}, and ${quote(rival.draft.name)} from a different source, ` +
      `${rival.origin}; so set ${quote(fromEnv)} in the worker's environment for this one`,
  );
}

function explainShared(name: string, { setting, origin }: Use): void {
  if (name === 'REDIS_URL')
    setting.notice(
      "a worker never passes on its own Redis's URL; start it with --redis, so that this variable is free for the command",
    );
  setting.notice(
    `the cluster is not read; set ${quote(name)} in the worker's environment, which all its commands share, to ${origin}`,
  );
}

function originOf(draft: Draft, from: Setting): string {
  const [, namespace = 'default'] = /^(.*)\//.exec(draft.name) ?? [];
  for (const [kind, ofKey, ofWhole] of KINDS) {
    const reference = from.get(ofKey, ofWhole);
    if (!reference.given) continue;
    const [name = '', key] = [reference.get('name').text(), reference.get('key').text()];
    const object = `the ${kind} ${quote(`${namespace}/${name}`)}`;
    return key === undefined ? object : `the key ${quote(key)} of ${object}`;
  }
  const field = from.get('fieldRef').get('fieldPath').text();
  if (field === 'metadata.namespace') return `the namespace ${quote(namespace)}`;
  // Where a pod runs, and under what name, is the worker's to say for all of them.
  if (field !== undefined && !field.includes('[')) return `the pod's ${quote(field)}`;
  const own = field ?? from.get('resourceFieldRef').get('resource').text() ?? from.keys.join();
  return `the ${quote(own)} of ${quote(draft.name)}`;
}
