import { collect, loadZone, parseEnd, parseInstant, type Problem, toIso, type Zone } from '#core';
import type { Reading } from './reading.js';

type Fields = Record<string, unknown>;

const isMap = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function definitionsIn(document: unknown, section: string): [string, Fields][] {
  const map = isMap(document) ? document[section] : undefined;
  return Object.entries(isMap(map) ? map : {}).flatMap(([name, fields]) =>
    isMap(fields) ? [[name, fields]] : [],
  );
}

const expressionsOf = ({ cron = [] }: Fields): string[] =>
  [cron].flat().filter((one) => typeof one === 'string');

const zoneOf = (fields: Fields): unknown =>
  fields.timeZone ?? /^\s*(?:CRON_)?TZ=(\S*)/im.exec(expressionsOf(fields).join('\n'))?.[1];

/** Gives a zone to the schedules and windows that name none. */
export function setZone({ document }: Reading, timeZone: string): void {
  for (const section of ['schedules', 'windows']) {
    for (const [, fields] of definitionsIn(document, section)) {
      if (zoneOf(fields) === undefined) fields.timeZone = timeZone;
    }
  }
}

/** A notice at the first schedule whose ticks depend on a zone that it does not name. */
export function zoneNotice(
  { document, placeOf }: Pick<Reading, 'document' | 'placeOf'>,
  localZone: string,
): Problem | undefined {
  const hourly = /^\s*(\S+(\s+[*?]){4}|@hourly|@every.*)\s*$/i;
  const [name] =
    definitionsIn(document, 'schedules').find(
      ([, fields]) =>
        zoneOf(fields) === undefined &&
        (expressionsOf(fields).some((cron) => !hourly.test(cron)) ||
          ['at', 'only', 'except', 'startAt', 'endAt'].some((field) => field in fields)),
    ) ?? [];
  if (name === undefined) return undefined;
  const message = `no zone is named, so times are read in UTC; ${localZone}, so pass that as --tz`;
  return { ...placeOf(['schedules', name, 'cron']), message };
}

/** Holds everything that could fire until an instant, unless it starts later anyway. */
export function setStart({ document }: Reading, instant: number): void {
  const hold = (fields: unknown, zone: unknown = 'UTC'): void => {
    if (!isMap(fields)) return;
    const read = (time: unknown, parse: (text: string, zone: Zone) => number): number =>
      (typeof time === 'string' && typeof zone === 'string'
        ? collect([], [], () => parse(time, loadZone(zone)))
        : undefined) ?? Infinity;
    // A time that cannot be read is left for the check that follows.
    const { startAt, endAt } = fields;
    if (startAt !== undefined && read(startAt, (...given) => parseInstant(...given).at) >= instant)
      return;
    // Bounds that cross would be refused, and one that ends before the cut-over has nothing to run.
    if (endAt !== undefined && read(endAt, parseEnd) < instant) fields.suspend = true;
    else fields.startAt = toIso(instant).replace('.000', '');
  };
  for (const [, fields] of definitionsIn(document, 'schedules')) hold(fields, zoneOf(fields));
  for (const [, fields] of definitionsIn(document, 'jobs')) hold(fields);
  for (const [, { onOpen, onClose, timeZone }] of definitionsIn(document, 'windows')) {
    hold(onOpen, timeZone);
    hold(onClose, timeZone);
  }
}
