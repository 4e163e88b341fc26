import { quote } from '#core';
import type { Draft } from '../reading.js';
import type { Setting } from '../setting.js';
import { readFormatted, readTime, toCron, toWall } from './times.js';

const UNITS = [
  ['days', 'd', 86_400],
  ['hours', 'h', 3600],
  ['minutes', 'm', 60],
  ['seconds', 's', 1],
] as const;

/** Reads when a job runs. `whens` holds the times that the pillar gives names to. */
export function readRule(draft: Draft, job: Setting, whens: Setting): void {
  const [when, cron, once] = [job.get('when'), job.get('cron'), job.get('once')];
  const [first, second] = [when, cron, once].filter(({ given }) => given);
  const format = job.get('once_fmt');
  if (first && second)
    throw second.refusal(
      `Salt never runs a job that has this and ${quote(first.path.at(-1))}; keep one of them`,
    );

  const parts = UNITS.map(([key, , seconds]) => ({ part: job.get(key), seconds })).filter(
    ({ part }) => part.given,
  );
  if (parts[0]) {
    const total = parts.reduce((sum, { part, seconds }) => sum + (part.number() ?? 0) * seconds, 0);
    draft.set({ every: toDuration(Math.round(total * 1000) / 1000) }, parts[0].part);
    first?.notice('this is not honoured: as in Salt, the interval wins');
  } else if (cron.given) {
    // croniter takes seconds as a sixth field.
    const fields = cron.word().split(/\s+/);
    draft.set(
      { cron: (fields.length === 6 ? [fields[5], ...fields.slice(0, 5)] : fields).join(' ') },
      cron,
    );
  } else if (once.given) draft.set({ at: toWall(readFormatted(once, format)) }, once);
  else if (when.given) draft.set(readWhen(when, whens), when);
  else if (!job.get('run_on_start').flag())
    throw job.refusal(
      'nothing says when to run; set "seconds", "minutes", "hours", "days", "cron", "when" or "once"',
    );
}

function readWhen(when: Setting, whens: Setting): Draft['fields'] {
  const times = (Array.isArray(when.value) ? when.items() : [when]).map((item) =>
    readTime(item, whens.get(item.word()).text()),
  );
  const dates = times.flatMap(({ date }) => (date ? toWall(date) : []));
  if (dates.length > 0 && dates.length < times.length)
    throw when.refusal('this mixes dates with times that recur; make them two jobs');
  const list = dates.length > 0 ? dates : times.map(toCron);
  return { [dates.length > 0 ? 'at' : 'cron']: list.length === 1 ? list[0] : list };
}

function toDuration(total: number): string {
  let left = total;
  const terms = UNITS.map(([, unit, seconds]) => {
    const count = seconds === 1 ? left : Math.floor(left / seconds);
    left -= count * seconds;
    return count > 0 ? `${count}${unit}` : '';
  });
  return total > 0 ? terms.join('') : `${total}s`;
}
