import type { ScheduleStatus } from '#engine';

export { stamp } from './zone.js';

const UNITS = [
  [86_400_000, 'd'],
  [3_600_000, 'h'],
  [60_000, 'min'],
] as const;

export function span(ms: number): string {
  const [size, unit] = UNITS.find(([least]) => ms >= 2 * least) ?? [];
  if (size) return `${Math.round(ms / size)} ${unit}`;
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;
}

export function between(from: string | null, to: string | null): number | undefined {
  return from === null || to === null ? undefined : Date.parse(to) - Date.parse(from);
}

export const spanBetween = (from: string | null, to: string | null): string => {
  const ms = between(from, to);
  return ms === undefined ? '' : span(Math.max(ms, 0));
};

export function relative(time: string): string {
  const ms = Math.round((Date.parse(time) - Date.now()) / 1000) * 1000;
  const length = Math.abs(ms) < 10_000 ? `${Math.abs(ms) / 1000} s` : span(Math.abs(ms));
  if (ms === 0) return 'now';
  return ms > 0 ? `in ${length}` : `${length} ago`;
}

export const number = (value: number): string => value.toLocaleString('en');

export const count = (value: number, noun: string): string =>
  `${number(value)} ${noun}${value === 1 ? '' : 's'}`;

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export function workOf({ definition }: ScheduleStatus): string {
  if ('job' in definition) return definition.job;
  return 'command' in definition ? `$ ${[definition.command].flat().join(' ')}` : 'HTTP call';
}
