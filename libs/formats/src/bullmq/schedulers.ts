import { createHash } from 'node:crypto';
import {
  type BullMqRepeat,
  collect,
  invalid,
  is,
  parseSchedule,
  type Problem,
  quote,
  type ScheduleInput,
  under,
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
  name: string;
  definition: ScheduleInput;
}

/** The fields of a scheduler's hash that are also options. An upsert changes the hash first. */
const RULE_FIELDS = ['pattern', 'tz', 'every', 'limit', 'startDate', 'endDate'];

/** A queue's Job Schedulers and repeatable jobs as a native document, less those that cannot be one. */
export function readBullMqSchedulers(
  repeats: BullMqRepeat[],
  context: Context,
): { document: { schedules: Record<string, ScheduleInput> }; notices: Problem[] } {
  const notices: Problem[] = [];
  const all = repeats.flatMap((repeat) => {
    const problems: Problem[] = [];
    const one = collect(problems, [repeat.key], () => translate(repeat, context, notices));
    for (const { path, message } of problems)
      notices.push({ path, message: `${message}; this scheduler is left out` });
    return one ?? [];
  });

  const uses = new Map<string, number>();
  for (const { name } of all) uses.set(name, (uses.get(name) ?? 0) + 1);
  const entries = all.map(({ repeat: { key }, name, definition }) => {
    const isValid = is.name.safeParse(name).success;
    if (isValid && uses.get(name) === 1) return [name, definition] as const;
    const digest = createHash('sha256').update(key).digest('hex').slice(0, 8);
    const other = `${name.slice(0, 190).replace(/[\p{Cc}\p{Cs}]/gu, '_')}:${digest}`;
    const why = isValid ? 'another has its name' : 'its name is too long or has control characters';
    notices.push({ path: [key], message: `${why}, so it is named ${quote(other)}` });
    return [other, definition] as const;
  });

  const document = { schedules: Object.fromEntries(entries) };
  return { document, notices: [...notices, ...commonNotices(all)] };
}

function translate(repeat: BullMqRepeat, context: Context, notices: Problem[]): Translated {
  const { key, fields, job } = repeat;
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
  notices.push(...under([key], noticesOf(options)));
  return { repeat, name: `${context.queue}:${ownName(repeat, options.get('repeat'))}`, definition };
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
function ownName({ key, fields, job }: BullMqRepeat, given: Setting): string {
  const isMade = /^[\da-f]{32,}$/.test(key) || /^.*:.*:\d*:.*:.+$/s.test(key);
  if (fields.ic !== undefined || !isMade) return key;
  const [custom, id] = ['key', 'jobId'].map(
    (field) => given.get(field).value as string | undefined,
  );
  return custom ?? [job.name, id].filter(Boolean).join(':');
}

/** What would be said of nearly every scheduler is said once. */
function commonNotices(all: Translated[]): Problem[] {
  const zoneless = all.filter(({ definition }) => definition.cron !== undefined);
  const schedules = Object.fromEntries(zoneless.map((one) => [one.repeat.key, one.definition]));
  const zone = zoneNotice(
    { document: { schedules }, placeOf: (path) => ({ path: path.slice(1, 2) }) },
    "BullMQ used its host's zone",
  );
  const rounded = all.find(
    ({ definition, repeat }) => definition.every && isBetweenSeconds(repeat),
  );
  const message = 'ticks are whole seconds, so this and any like it run up to a second later';
  return [zone ?? [], rounded ? { path: [rounded.repeat.key], message } : []].flat();
}

function isBetweenSeconds(repeat: BullMqRepeat): boolean {
  const offset = Number(optionsOf(repeat).get('repeat').get('offset').value) || 0;
  return repeat.next % 1000 !== 0 || offset % 1000 !== 0;
}
