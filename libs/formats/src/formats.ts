import { basename, dirname } from 'node:path';
import { InputError, invalid, SECTIONS } from '#core';
import { crontabReader, isCrontabLine, isMostlyCron, startsAsCrontab } from './crontab/crontab.js';
import { readManifests } from './kubernetes/manifests.js';
import { readNative } from './native.js';
import type { Reader } from './reading.js';
import { readSalt } from './salt/pillar.js';
import { isSlip } from './setting.js';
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

// What makes a broken file in a folder one of ours.
const TELLTALE = /^\s*(schedules?|jobs|calendars|windows|kind)\s*:/m;

const CRON_D: Format = { read: crontabReader('cron.d'), localZone: CRON_ZONE };
const SOME_CRONTAB: Format = { read: crontabReader('unknown'), localZone: CRON_ZONE };

/** Tells a file's format by its name and content. Nothing if it is not a schedule file at all. */
export function detectFormat(source: Source, forced?: FormatName): Format | undefined {
  const { path, text } = source;
  const named = path === source.root;
  const namedYaml = /\.(ya?ml|json|sls)$/i.test(path);
  // Most likely a file caught half written, and reading it as "no schedules" would prune them all.
  if (text.trim() === '' && (named || /\.(ya?ml|json|crontab)$/i.test(path))) throw emptyFile();

  const cronLines = namedYaml ? 0 : text.split('\n').filter(isCrontabLine).length;
  if (forced?.endsWith('crontab')) return named || cronLines > 0 ? FORMATS[forced] : undefined;
  const crontab = forced ? undefined : crontabBy(path, text);
  if (crontab) return crontab;
  // One cron line in a folder's README does not make it a crontab.
  const fallback =
    !forced && cronLines > 0 && (named || isMostlyCron(text)) ? SOME_CRONTAB : undefined;

  let keys: string[];
  try {
    keys = source.documents.flatMap((document) => document.keys);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (!fallback && (named || /\.json$/i.test(path) || TELLTALE.test(text))) throw error;
    return fallback;
  }
  if (named && source.documents.length === 0) throw emptyFile();
  const found = formatByKeys(keys, source);
  if (forced) return named || found ? FORMATS[forced] : undefined;
  return found ?? fallback;
}

function crontabBy(path: string, text: string): Format | undefined {
  if (path === '/etc/crontab' || basename(dirname(path)) === 'cron.d') return CRON_D;
  if (path.includes('/spool/cron/')) return FORMATS.crontab;
  return /(^|[./])crontab$|\.(cron|tab)$/i.test(path) || startsAsCrontab(text)
    ? SOME_CRONTAB
    : undefined;
}

function formatByKeys(keys: string[], { path, text }: Source): Format | undefined {
  const has = (pattern: RegExp): boolean => keys.some((key) => pattern.test(key));
  // `local` is how salt-call wraps what it prints.
  if (has(/^schedule$/) || /^local:\s+schedule:|\bschedule\.present\b/.test(text))
    return FORMATS.salt;
  if (/\.sls$/i.test(path)) return undefined;
  if (has(/^kind$/i) || (has(/^apiVersion$/) && (keys.length === 1 || has(/^(metadata|spec)$/))))
    return FORMATS.kubernetes;
  // The native reader explains a slip such as "jobz", or a file that stops in its first word.
  const slip = keys.some((key) => SECTIONS.some((section) => isSlip(key, section)));
  return slip || (/\.ya?ml$/i.test(path) && /^\s*[\w-]+\s*$/.test(text))
    ? FORMATS.native
    : undefined;
}

export function emptyFile(): Error {
  return invalid('the file is empty; for no schedules, write "schedules: {}"');
}
