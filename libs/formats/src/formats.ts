import { basename, dirname } from 'node:path';
import { invalid, nearest, SECTIONS } from '#core';
import { crontabReader, isCrontabLine, startsAsCrontab } from './crontab/crontab.js';
import { readManifests } from './kubernetes/manifests.js';
import { readNative } from './native.js';
import type { Reader } from './reading.js';
import { readSalt } from './salt/pillar.js';
import type { Source } from './sources.js';

export interface Format {
  read: Reader;
  /** Whose zone the source system uses where a file names none. */
  localZone?: string;
}

const CRON_ZONE = "cron uses the host's zone";

/** By the names that `--format` takes. */
export const FORMATS = {
  native: { read: readNative },
  kubernetes: { read: readManifests, localZone: "Kubernetes uses its controller's zone" },
  salt: { read: readSalt, localZone: "Salt uses the host's zone" },
  crontab: { read: crontabReader('user'), localZone: CRON_ZONE },
  'system-crontab': { read: crontabReader('system'), localZone: CRON_ZONE },
} satisfies Record<string, Format>;

export type FormatName = keyof typeof FORMATS;

const SOME_CRONTAB: Format = { read: crontabReader('unknown'), localZone: CRON_ZONE };

/** Tells a file's format by its name and content. Nothing if it is not a schedule file at all. */
export function detectFormat(source: Source, forced?: FormatName): Format | undefined {
  const { path, text } = source;
  // Most likely a file caught half written, and reading it as "no schedules" would prune them all.
  if (text.trim() === '') throw emptyFile();
  if (forced && !forced.endsWith('crontab') && source.documents.length === 0) throw emptyFile();
  if (forced) return FORMATS[forced];
  if (path === '/etc/crontab' || basename(dirname(path)) === 'cron.d')
    return FORMATS['system-crontab'];
  if (/(^|[./])crontab$|\.(cron|tab)$/i.test(path) || startsAsCrontab(text)) return SOME_CRONTAB;

  const namedYaml = /\.(ya?ml|json|sls)$/i.test(path);
  const hasCronLine = (): boolean => !namedYaml && text.split('\n').some(isCrontabLine);
  let keys: string[];
  try {
    keys = source.documents.flatMap((document) => document.keys);
  } catch (error) {
    if (hasCronLine()) return SOME_CRONTAB;
    if (namedYaml || path === source.root || /^schedules?:|^kind:/m.test(text)) throw error;
    return undefined;
  }
  if (namedYaml && source.documents.length === 0) throw emptyFile();
  if (keys.some((key) => /^(kind|apiVersion)$/i.test(key))) return FORMATS.kubernetes;
  if (SECTIONS.some((section) => keys.includes(section)) && !/\.sls$/i.test(path))
    return FORMATS.native;
  if (keys.includes('schedule') || /\bschedule\.present\b/.test(text)) return FORMATS.salt;
  if (hasCronLine()) return SOME_CRONTAB;
  // The native reader explains a slip such as "shedules", or a file that stops in its first word.
  const slip =
    keys.some((key) => nearest(key, ['schedules'])) || (namedYaml && /^\s*[\w-]+\s*$/.test(text));
  return slip ? FORMATS.native : undefined;
}

export function emptyFile(): Error {
  return invalid('the file is empty; for no schedules, write "schedules: {}"');
}
