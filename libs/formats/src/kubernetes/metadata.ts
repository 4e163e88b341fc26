import { Draft } from '../reading.js';
import type { Setting } from '../setting.js';

/** `namespace/name`, or the name alone in the default namespace. */
export function qualified(manifest: Setting, name: string): string {
  const namespace = manifest.get('metadata').get('namespace');
  return !namespace.text()?.trim() || namespace.word() === 'default'
    ? name
    : `${namespace.word()}/${name}`;
}

export function nameOf(manifest: Setting): string {
  return qualified(manifest, manifest.get('metadata').get('name', 'generateName').word());
}

/** A schedule or one-off job with the manifest's name and labels. */
export function draftOf(section: 'schedules' | 'jobs', manifest: Setting): Draft {
  const metadata = manifest.get('metadata');
  const labels = metadata.get('labels');
  const pairs = labels.keys.map((key) => [key, labels.get(key).text() ?? '']);
  return new Draft(section, nameOf(manifest), metadata.get('name')).set(
    { labels: pairs.length > 0 ? Object.fromEntries(pairs) : undefined },
    labels,
  );
}
