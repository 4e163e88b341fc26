// What a BullMQ job and a Job Scheduler's template have in common.
import {
  DAY,
  invalid,
  is,
  type Problem,
  type RunOptions,
  SECOND,
  toStoredPayload,
  within,
} from '#core';
import { Setting } from '../setting.js';

/** Where the jobs of a BullMQ queue go. */
export interface BullMqTarget {
  queue: string;
  /** The name of a job here, in which `{name}` stands for its name in BullMQ. */
  job: string;
}

// BullMQ sets an exponential back-off no limit.
const LONGEST_BACKOFF_SECONDS = (365 * DAY) / SECOND;

const MAX_PRIORITY = 2 ** 21 - 1;

const HISTORY = 'this is not honoured; history has limits of its own';

/** By the short names that BullMQ stores. */
const NO_EQUAL: Record<string, [option: string, message: string]> = {
  removeOnComplete: ['removeOnComplete', `${HISTORY}, such as "successfulJobsHistoryLimit"`],
  removeOnFail: ['removeOnFail', `${HISTORY}, such as "failedJobsHistoryLimit"`],
  de: ['deduplication', 'this no longer keeps other jobs out; enqueue with "key" or "debounce"'],
  kl: ['keepLogs', 'this is not honoured'],
  tm: ['telemetry', 'this is not honoured'],
};

export function settingOf(value: unknown): Setting {
  return new Setting(value, [], () => 0);
}

/** What has been noticed, with every option that was never read. Options have no lines. */
export function noticesOf(options: Setting): Problem[] {
  options.noticeUnread();
  return options.noticed.map(({ path, message }) => ({ path, message }));
}

export function parseOptions(json = '{}'): Setting {
  try {
    return settingOf(JSON.parse(json));
  } catch {
    throw invalid('its options are not JSON');
  }
}

export function jobNameOf(name: string, target: BullMqTarget): string {
  const job = target.job.replaceAll('{name}', () => name);
  if (is.name.safeParse(job).success) return job;
  throw invalid('a name has 1 to 200 characters and no control characters; see --job', ['name']);
}

export function payloadOf(data: string | undefined, tooLarge?: boolean): unknown {
  if (tooLarge) throw invalid('a payload is at most 1 MiB of JSON', ['data']);
  return within(['data'], () => toStoredPayload(parseData(data || '{}')));
}

function parseData(json: string): unknown {
  let data: unknown;
  try {
    data = JSON.parse(json);
  } catch {
    // The parser's own message would show the data.
    throw invalid('this is not JSON');
  }
  if (losesDigits(json)) throw invalid('a number is too long to keep its digits');
  return data;
}

/** A client in another language can write an integer that JavaScript would round. */
function losesDigits(json: string): boolean {
  if (!/\d{16}/.test(json)) return false;
  const tokens = json.match(/"[^"\\]*(?:\\.[^"\\]*)*"|\d[\d.e+-]*/gi) ?? [];
  return tokens.some((token) => /^\d+$/.test(token) && String(Number(token)) !== token);
}

/** A job that has made attempts gets those that it has left, and the waits that would come next. */
export function runOptionsOf(options: Setting, priority?: string, made = 0): RunOptions {
  for (const [key, [option, message]] of Object.entries(NO_EQUAL)) {
    if (options.get(key).settle().value) options.noticed.push({ path: [option], message });
  }
  // These say when the job is due, or concern only its adding.
  for (const key of ['delay', 'timestamp', 'prevMillis', 'repeatJobKey', 'jobId', 'sizeLimit'])
    options.get(key);
  const attempts = Math.ceil(options.get('attempts').number() ?? 0);
  const backoffLimit = Math.min(Math.max(attempts - made - 1, 0), 2 ** 31 - 1);
  const backoff = options.get('backoff');
  return is.defined({
    priority: priorityOf(options.get('priority'), priority),
    group: groupOf(options.get('group')),
    backoffLimit,
    backoff: backoffLimit > 0 ? backoffOf(backoff, made) : void backoff.settle(),
  });
}

/** BullMQ Pro's, whose id may be a number. */
function groupOf(group: Setting): string | undefined {
  const id = group.get('id');
  const name = typeof id.value === 'number' ? String(id.value) : id.text();
  return name === undefined ? undefined : id.check(() => is.parse(is.name, name));
}

/** `changePriority` changes the job's own field, and not its options. */
function priorityOf(option: Setting, field: string | undefined): number | undefined {
  const priority = field === undefined ? (option.number() ?? 0) : Number(field);
  if (priority > MAX_PRIORITY) option.notice(`this becomes ${MAX_PRIORITY}, which is the last`);
  return priority > 0 ? Math.min(Math.ceil(priority), MAX_PRIORITY) : undefined;
}

function backoffOf(backoff: Setting, made: number): RunOptions['backoff'] {
  const type = backoff.isMap ? backoff.get('type').text() : 'fixed';
  if (type !== 'fixed' && type !== 'exponential') {
    backoff.settle().notice("a custom strategy has no equal, so the job's or the default applies");
    return undefined;
  }
  const jitter = backoff.isMap ? (backoff.get('jitter').number() ?? 0) : 0;
  const delayMs = (backoff.isMap ? backoff.get('delay') : backoff).number() ?? 0;
  const doublings = type === 'fixed' ? 0 : Math.min(made, 60);
  const seconds = Math.min(
    (Math.max(delayMs, 0) * 2 ** doublings) / SECOND,
    LONGEST_BACKOFF_SECONDS,
  );
  return is.defined({
    seconds,
    maxSeconds: type === 'fixed' ? seconds : LONGEST_BACKOFF_SECONDS,
    jitter: jitter > 0 ? Math.min(jitter, 1) : undefined,
  });
}
