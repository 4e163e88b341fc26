// When a Job Scheduler or repeatable job runs. The options of its next job hold all that it was given.
import {
  type BullMqRepeat,
  ceilToSecond,
  DAY,
  END_OF_TIME,
  HOUR,
  invalid,
  loadZone,
  MINUTE,
  Rule,
  SECOND,
  timeOfDelayedScore,
  toIso,
  type When,
} from '#core';
import type { Setting } from '../setting.js';
import { cronOf } from './pattern.js';

export interface TimingContext {
  now: number;
  /** That of the hosts that ran BullMQ. */
  timeZone?: string | undefined;
  isVersion5: boolean;
}

/** Beyond this many ticks, a limit is not worked out as a date. */
const MAX_COUNTED = 100_000;

const iso = (at: number): string => toIso(at).replace('.000', '');

/** A rule whose next tick is BullMQ's next run. */
export function timingOf(repeat: BullMqRepeat, options: Setting, context: TimingContext): When {
  const given = options.get('repeat');
  for (const key of ['key', 'jobId', 'immediately', 'offset', 'count', 'tz', 'utc']) given.get(key);
  const every = given.get('every').number();
  const due = every ? intervalDue(repeat, options, every) : repeat.next;
  if (!(due >= 0 && due < END_OF_TIME)) throw invalid('the time of its next run is out of range');
  const next = ceilToSecond(due);
  const when = every ? intervalOf(given, every, next) : patternOf(given, next, context);
  const rule = new Rule(when, { name: '', since: context.now });

  const isKept = rule.next(next - 1)?.at === next;
  if (due <= context.now) {
    const message = `its run of ${iso(due)} is overdue, and will not run here unless you backfill or trigger it`;
    options.noticed.push({ path: [], message });
  } else if (
    repeat.score !== undefined &&
    Math.abs(timeOfDelayedScore(repeat.score) - due) >= SECOND
  ) {
    const message = `its next job was put off to ${iso(timeOfDelayedScore(repeat.score))}, which is not honoured`;
    options.noticed.push({ path: [], message });
  }
  // With `immediately`, the first run is due when it is added.
  if (!isKept && (due > context.now || given.get('count').value !== 1)) {
    given
      .get('pattern')
      .notice(
        `BullMQ's next run, at ${iso(due)}, is not a tick of this; its hosts have another zone ` +
          'than --tz says, or a custom repeatStrategy, which has no equal',
      );
  }

  const startDate = timeOf(given.get('startDate'));
  const start = isKept ? next : (startDate ?? 0);
  const endAt = endOf(given, rule, { due, next, every });
  if (endAt !== undefined && endAt < context.now)
    throw invalid(`its last run, of ${iso(due)}, is overdue`);
  if (start < END_OF_TIME && start > (rule.next(context.now)?.at ?? Infinity))
    when.startAt = iso(start);
  if (endAt !== undefined && endAt < END_OF_TIME) when.endAt = iso(endAt);
  return when;
}

/** Until late in version 5, the score was a multiple of the interval, and the offset came on top. */
function intervalDue({ next, job }: BullMqRepeat, options: Setting, every: number): number {
  const planned = Number(job.timestamp) + (options.get('delay').number() ?? 0);
  const offset = options.get('repeat').get('offset').number() ?? 0;
  return next % every !== 0 || planned === next ? next : next + offset;
}

function intervalOf(given: Setting, every: number, next: number): When {
  const [size, unit] =
    (
      [
        [DAY, 'd'],
        [HOUR, 'h'],
        [MINUTE, 'm'],
        [SECOND, 's'],
      ] as const
    ).find(([one]) => every % one === 0) ?? [];
  if (!size) throw given.get('every').refusal(`${every} ms is not a whole number of seconds`);
  return { every: `${every / size}${unit}`, anchorAt: iso(next) };
}

function patternOf(given: Setting, next: number, context: TimingContext): When {
  const utc = given.get('utc');
  if (utc.flag() && !context.isVersion5) utc.notice('BullMQ 6 ignores this, and so it is here');
  const own = utc.flag() && context.isVersion5 ? 'UTC' : given.get('tz').text();
  const timeZone = own ? ianaNameOf(own) : context.timeZone;
  given.get('tz').check(() => loadZone(timeZone ?? 'UTC'));
  const pattern = given.get('pattern');
  const when = cronOf(pattern, { ...context, next, timeZone: timeZone ?? 'UTC' });
  pattern.check(() => new Rule(when, { name: '', since: 0 }));
  return { ...when, timeZone };
}

/** cron-parser also takes an offset, such as `UTC+3`. Whole hours have a name, with the other sign. */
function ianaNameOf(tz: string): string {
  const [, sign, hours] = /^UTC([+-])(\d\d?)(?::00)?$/i.exec(tz) ?? [];
  return sign ? `Etc/GMT${sign === '+' ? '-' : '+'}${Number(hours)}` : tz;
}

/** The earlier of its end date, and the last run that its limit leaves. */
function endOf(
  given: Setting,
  rule: Rule,
  { due, next, every }: { due: number; next: number; every: number | undefined },
): number | undefined {
  const endDate = timeOf(given.get('endDate'));
  // The job that BullMQ has added runs, whatever the date.
  let end = endDate === undefined ? undefined : Math.max(endDate + next - due, next);
  if (every && endDate !== undefined && endDate >= due)
    given.get('endDate').notice('BullMQ runs an interval once more after this, and here it ends');

  const limit = given.get('limit');
  if (!limit.given) return end;
  const further = (limit.number() ?? 0) - (given.get('count').number() ?? 1);
  if (!every && further > MAX_COUNTED) {
    limit.notice('this has no equal, and is too far off to become "endAt"');
    return end;
  }
  let last = next + Math.max(further, 0) * (every ?? 0);
  for (let count = 0; !every && count < further; count++) last = rule.next(last)?.at ?? last;
  end = Math.min(end ?? rule.endAt - SECOND, last);
  limit.notice(`runs are not counted here, so it ends by ${iso(end)}, even if some are skipped`);
  return end;
}

function timeOf(setting: Setting): number | undefined {
  if (!setting.given) return undefined;
  const at = new Date(setting.value as string | number).getTime();
  if (Number.isNaN(at)) throw setting.refusal('expected a date');
  return at;
}
