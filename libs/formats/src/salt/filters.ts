import type { Draft } from '../reading.js';
import type { Setting } from '../setting.js';
import { readFormatted, readTime, type SaltTime, toTimesOfDay, toWall } from './times.js';

const END_OF_DAY = 86_400;

/** Reads what holds a job's runs back. `skipRange` is its own, or else the pillar's. */
export function readFilters(draft: Draft, job: Setting, skipRange: Setting): void {
  const except: string[] = [];
  const range = job.get('range');
  const [after, until, explicit] = [job.get('after'), job.get('until'), job.get('skip_explicit')];

  if (range.given) {
    // An inverted range allows its two ends.
    if (range.get('invert').flag()) except.push(periodOf(range, 1));
    else draft.set({ only: [periodOf(range, 0)] }, range);
    if ('every' in draft.fields)
      range.notice('a tick that this holds back is skipped; Salt would run it as soon as it may');
  }
  if (skipRange.given) except.push(periodOf(skipRange, 0));
  for (const item of explicit.items()) {
    const at = toWall(readFormatted(item.get('time'), item.get('time_fmt')));
    except.push(`${at}..${at}`);
  }

  if (after.given) {
    const { date, second } = dailyOrDated(after);
    if (date) draft.set({ startAt: toWall(date, 1) }, after);
    else except.push(toTimesOfDay(0, second + 1));
  }
  if (until.given) {
    const { date, second } = dailyOrDated(until);
    if (date) draft.set({ endAt: toWall(date, -1) }, until);
    else except.push(toTimesOfDay(second, END_OF_DAY));
  }

  const [first, second] = [range, skipRange, explicit, until, after].filter(({ given }) => given);
  if (except.length > 0) draft.set({ except }, first);
  if (second)
    (second === skipRange ? range : second).notice(
      'all the filters of this job apply; in Salt only the last one decides',
    );
}

/** Salt's ranges include both ends. `inset` takes that many seconds off each. */
function periodOf(range: Setting, inset: number): string {
  const [start, end] = [dailyOrDated(range.get('start')), dailyOrDated(range.get('end'))];
  if (start.date && end.date) return `${toWall(start.date, inset)}..${toWall(end.date, -inset)}`;
  if (start.date ?? end.date) throw range.refusal('give a date at both ends, or at neither');
  if (end.second === start.second) throw range.refusal('this ends when it starts');
  if (end.second < start.second)
    range.notice('this is read as passing midnight; Salt refuses a range that does');
  return toTimesOfDay(start.second + inset, end.second + 1 - inset);
}

function dailyOrDated(setting: Setting): SaltTime {
  const time = readTime(setting);
  if (time.date ?? time.days === '* * *') return time;
  throw setting.refusal(
    'expected a time of day, or a date with its year; Salt would read this differently from day to day',
  );
}
