import {
  describeTiming,
  lastTickUpTo,
  type Schedule,
  SECOND,
  ticksAfter,
  Timetable,
  type Timing,
} from '#core';
import { print, printTable } from './output.js';
import { showLocal, showUtc } from './times.js';

export interface Preview {
  name: string;
  timing: Timing;
  timetable: Timetable;
  ticks: number[];
  /** The schedules that it comes after. */
  upstreams?: Preview[];
}

/** The ticks that would run if the schedule were created at `from`. */
export function previewOf(
  name: string,
  timing: Timing & Pick<Schedule, 'suspend'>,
  from: Date,
  count: number,
): Preview {
  const timetable = new Timetable(timing, { name, since: from.getTime() });
  return {
    name,
    timing,
    timetable,
    ticks: ticksAfter(timetable, from.getTime(), timing.suspend ? 0 : count),
  };
}

/** The rule in words, then its ticks in local time and UTC, with a note on any that is moved. */
export function printPreview(
  { name, timing, timetable, ticks, upstreams = [] }: Preview,
  heading = '',
): void {
  const zone = timetable.rule.zone.name;
  const after = upstreams.map((upstream) => upstream.name).join(', ');
  print(heading + describeTiming(name, timing) + (after && `; after ${after}`));
  const rows = ticks.map((at) => [
    showLocal(new Date(at), zone),
    showUtc(new Date(at)),
    [noteOn(timetable, at), ...upstreams.map((upstream) => waitFor(upstream, at))]
      .filter(Boolean)
      .join('; '),
  ]);
  if (rows.length > 0) printTable([`LOCAL (${zone})`, 'UTC', 'NOTE'], rows);
  else print('no ticks would run');
}

function waitFor({ name, timetable }: Preview, at: number): string {
  const tick = lastTickUpTo(timetable, at);
  return tick === undefined
    ? `skipped, as ${name} has no tick by then`
    : `waits for ${name} of ${showUtc(new Date(tick))}`;
}

function noteOn(timetable: Timetable, at: number): string {
  const { rule } = timetable;
  const { local } = rule.next(at - 1) ?? {};
  const zone = [...rule.zones].find(({ name }) => name === local?.zone);
  const swallowed = local && zone && at + zone.offsetAt(at) - local.wall > SECOND;
  const dueAt = timetable.dueAt(at) ?? at;
  const how = timetable.placeOf(at) === at ? 'with jitter' : 'excluded, so';
  return [
    swallowed
      ? `a clock change moved it from ${new Date(local.wall).toISOString().slice(11, 16)}`
      : [],
    dueAt === at ? [] : `${how} due ${showLocal(new Date(dueAt), rule.zone.name)}`,
  ]
    .flat()
    .join('; ');
}
