import { createHash } from 'node:crypto';
import {
  type BullMqRepeat,
  collect,
  invalid,
  is,
  parseSchedule,
  plural,
  type Problem,
  quote,
  type ScheduleInput,
} from '#core';
import { zoneNotice } from '../overrides.js';
import type { Setting } from '../setting.js';
import {
  type BullMqTarget,
  jobNameOf,
  noticesOf,
  parseOptions,
  payloadOf,
  runOptionsOf,
  settingOf,
} from './options.js';
import { type TimingContext, timingOf } from './timing.js';

type Context = BullMqTarget & Omit<TimingContext, 'isVersion5'> & { version?: string | undefined };

interface Translated {
  repeat: BullMqRepeat;
  id: string;
  definition: ScheduleInput;
  /** Their paths lack the id. */
  notices: Problem[];
}

/** The fields of a scheduler's hash that are also options. An upsert changes the hash first. */
const RULE_FIELDS = ['pattern', 'tz', 'every', 'limit', 'startDate', 'endDate'];

/** A notice that more schedulers share is given once. */
const MAX_REPEATED = 3;

/** A queue's Job Schedulers and repeatable jobs as a native document, less those that cannot be one. */
export function readBullMqSchedulers(
  repeats: BullMqRepeat[],
  context: Context,
): { document: { schedules: Record<string, ScheduleInput> }; notices: Problem[] } {
  const notices: Problem[] = [];
  const all = repeats.flatMap((repeat) => {
    const problems: Problem[] = [];
    const id = collect([], [], () => idOf(repeat)) ?? repeat.key;
    const one = collect(problems, [id], () => translate(repeat, context));
    for (const { path, message } of problems)
      notices.push({ path, message: `${message}; this scheduler is left out` });
    return one ? { repeat, id, ...one } : [];
  });

  const uses = new Map<string, number>();
  for (const { id } of all) uses.set(id, (uses.get(id) ?? 0) + 1);
  const entries = all.map(({ repeat: { key }, id, definition }) => {
    const name = `${context.queue}:${id}`;
    const isValid = is.name.safeParse(name).success;
    if (isValid && uses.get(id) === 1) return [name, definition] as const;
    const digest = createHash('sha256').update(key).digest('hex').slice(0, 8);
    const other = `${name.slice(0, 190).replace(/[\p{Cc}\p{Cs}]/gu, '_')}:${digest}`;
    const why = isValid ? 'another has its name' : 'its name is too long or has control characters';
    notices.push({ path: [key], message: `${why}, so it is named ${quote(other)}` });
    return [other, definition] as const;
  });

  const document = { schedules: Object.fromEntries(entries) };
  return { document, notices: [...notices, ...mergedNotices(all), ...commonNotices(all)] };
}

function translate(
  repeat: BullMqRepeat,
  context: Context,
): Pick<Translated, 'definition' | 'notices'> {
  const { fields, job } = repeat;
  if (job.name === undefined || job.finishedOn !== undefined)
    throw invalid('BullMQ has no next job for it, so it has ended or its job was removed');
  const options = optionsOf(repeat);
  const isVersion5 = !(Number(/^bullmq:(\d+)/.exec(context.version ?? '')?.[1]) >= 6);
  const definition = is.defined({
    ...timingOf(repeat, options, { ...context, isVersion5 }),
    job: jobNameOf(fields.name ?? job.name, context),
    payload: fields.data === undefined ? payloadOf(job.data, job.tooLarge) : payloadOf(fields.data),
    queue: context.queue,
    // BullMQ adds the next job as soon as one starts.
    concurrencyPolicy: 'Allow' as const,
    ...runOptionsOf(options),
  });
  parseSchedule('scheduler', definition);
  options.allow({ lifo: false });
  return { definition, notices: noticesOf(options) };
}

function optionsOf({ fields, job }: BullMqRepeat): Setting {
  const options = parseOptions(job.opts);
  const stored = RULE_FIELDS.flatMap((field) => {
    const text = fields[field];
    return text === undefined ? [] : [[field, /^(pattern|tz)$/.test(field) ? text : Number(text)]];
  });
  const repeat: unknown = {
    ...(options.get('repeat').value as object),
    ...Object.fromEntries(stored),
  };
  return settingOf({ ...(options.value as object), repeat });
}

/** The id that the application chose. A key that BullMQ made is a digest, or the joined options. */
function idOf(repeat: BullMqRepeat): string {
  const { key, fields, job } = repeat;
  const isMade = /^[\da-f]{32,}$/.test(key) || /^.*:.*:\d*:.*:.+$/s.test(key);
  if (fields.ic !== undefined || !isMade || job.name === undefined) return key;
  const given = optionsOf(repeat).get('repeat');
  const [custom, id] = ['key', 'jobId'].map(
    (field) => given.get(field).value as string | undefined,
  );
  return custom ?? [job.name, id].filter(Boolean).join(':');
}

/** A queue's default job options would otherwise bury the other notices, with a line for each scheduler. */
function mergedNotices(all: Translated[]): Problem[] {
  const kinds = new Map<string, Problem[]>();
  for (const { id, notices } of all) {
    for (const { path, message } of notices) {
      const kind = JSON.stringify([path, message]);
      const same = kinds.get(kind) ?? [];
      same.push({ path: [id, ...path], message });
      kinds.set(kind, same);
    }
  }
  return [...kinds.values()].flatMap((same) => {
    if (same.length <= MAX_REPEATED) return same;
    const others = `the same goes for ${plural(same.length - 1, 'other scheduler')}`;
    return same
      .slice(0, 1)
      .map(({ path, message }) => ({ path, message: `${message}; ${others}` }));
  });
}

/** What would be said of nearly every scheduler is said once. */
function commonNotices(all: Translated[]): Problem[] {
  const zoneless = all.filter(({ definition }) => definition.cron !== undefined);
  const schedules = Object.fromEntries(zoneless.map((one) => [one.id, one.definition]));
  const zone = zoneNotice(
    { document: { schedules }, placeOf: (path) => ({ path: path.slice(1, 2) }) },
    "BullMQ used its host's zone",
  );
  const rounded = all.find(
    ({ definition, repeat }) => definition.every && isBetweenSeconds(repeat),
  );
  const message = 'ticks are whole seconds, so this and any like it run up to a second later';
  return [zone ?? [], rounded ? { path: [rounded.id], message } : []].flat();
}

function isBetweenSeconds(repeat: BullMqRepeat): boolean {
  const offset = Number(optionsOf(repeat).get('repeat').get('offset').value) || 0;
  return repeat.next % 1000 !== 0 || offset % 1000 !== 0;
}
