import { useEffect, useState } from 'preact/hooks';

const DAY = 86_400_000;

export const BROWSER_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

// Swedish is the locale that writes the year first and the hours to 24.
const formatIn = (timeZone: string): Intl.DateTimeFormat =>
  new Intl.DateTimeFormat('sv', { dateStyle: 'short', timeStyle: 'medium', timeZone });

/** Whether this browser can show times in the zone. */
function isKnownZone(name: string): boolean {
  try {
    formatIn(name);
    return true;
  } catch {
    return false;
  }
}

const saved = localStorage.getItem('zone');
let zone = saved && isKnownZone(saved) ? saved : BROWSER_ZONE;
let format = formatIn(zone);

/** The one zone in which every time is shown and every time field is read. */
export const currentZone = (): string => zone;

export function chooseZone(name: string): void {
  [zone, format] = [name, formatIn(name)];
  if (name === BROWSER_ZONE) localStorage.removeItem('zone');
  else localStorage.setItem('zone', name);
  dispatchEvent(new Event('zone'));
}

/** For the root of the page, so that all of it is drawn again when the zone changes. */
export function useZone(): string {
  const [shown, show] = useState(zone);
  useEffect(() => addEventListener('zone', () => show(zone)), []);
  return shown;
}

/** The zone's offset from UTC at an instant, in milliseconds. */
export function offsetAt(instant: number): number {
  const wall = Date.parse(`${format.format(instant).replace(' ', 'T')}Z`);
  return wall - Math.floor(instant / 1000) * 1000;
}

export function showOffset(offset: number): string {
  return (offset < 0 ? '-' : '+') + new Date(Math.abs(offset)).toISOString().slice(11, 16);
}

/**
 * A time in the current zone. One that the clocks show twice carries its offset, so that whatever
 * is copied from a page into a field means the same instant.
 */
export function stamp(time: string | number): string {
  const instant = new Date(time).getTime();
  const wall = format.format(instant);
  const shift = offsetAt(instant - DAY) - offsetAt(instant + DAY);
  const isRepeated =
    shift > 0 && [shift, -shift].some((by) => format.format(instant + by) === wall);
  return isRepeated ? `${wall} ${showOffset(offsetAt(instant))}` : wall;
}
