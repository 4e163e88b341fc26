import { z } from 'zod';
import { type OneOffInput, parseOneOff, type Schedule } from '../definitions/schedule.js';
import * as is from '../definitions/schema.js';
import { within } from '../errors.js';
import { toIso } from '../time/instant.js';
import { Spans, type WindowRule } from './spans.js';

/** A named recurring span of time with a replica count. This is what is stored. */
export interface Window extends WindowRule {
  /** The replica count while it is open. 1 by default. */
  desiredReplicas?: number;
  /** Windows with one group name can be asked together, for the largest count among the open ones. */
  group?: string;
  /** A queue's global concurrency while the window is open. */
  queueConcurrency?: Record<string, number>;
}

/** A recurring span of time with a replica count. */
export interface WindowInput extends Window {
  /** What to run when the window opens. */
  onOpen?: OneOffInput;
  /** What to run when the window closes. */
  onClose?: OneOffInput;
}

export interface WindowState {
  /** Whether it is open. */
  active: boolean;
  /** Its replica count, which is 0 while it is shut. */
  desiredReplicas: number;
  /** The upcoming spans, starting with any that is open. */
  next: { start: string; end: string }[];
}

const expression = z.string(is.expected('a cron expression in quotes, such as "0 8 * * 1-5"'));

export const windowFields = is.strict({
  start: expression,
  end: expression,
  timeZone: z.optional(is.text.trim()),
  dst: z.optional(is.oneOf(['once', 'wall-clock'])),
  dayMatch: z.optional(is.oneOf(['any', 'all'])),
  desiredReplicas: z.optional(is.wholeNumber(0, 2 ** 31 - 1)),
  group: z.optional(is.name),
  queueConcurrency: z.optional(is.mapOf(is.queueName, is.wholeNumber(1, 2 ** 31 - 1))),
  onOpen: z.optional(z.unknown()),
  onClose: z.optional(z.unknown()),
});

const EDGES = [
  { field: 'onOpen', suffix: 'open', side: 'start' },
  { field: 'onClose', suffix: 'close', side: 'end' },
] as const;

/** The names of the schedules that a window's `onOpen` and `onClose` become. */
export function edgeNames(name: string): string[] {
  return EDGES.map(({ suffix }) => `${name}:${suffix}`);
}

/** Checks a window. Its jobs become schedules, so they run once each for the same reasons. */
export function parseWindow(
  name: string,
  input: unknown,
): { window: Window; schedules: [string, Schedule][] } {
  const { onOpen, onClose, ...window } = is.defined(is.parse(windowFields, input));
  new Spans(window).from(0);
  const jobs = { onOpen, onClose };
  const schedules = EDGES.filter(({ field }) => jobs[field] !== undefined).map(
    ({ field, suffix, side }): [string, Schedule] => {
      const { oneOff: _, ...work } = within([field], () =>
        parseOneOff(`${name}:${suffix}`, jobs[field]),
      );
      return [
        `${name}:${suffix}`,
        { ...work, edge: { window: name, side, rule: ruleOfWindow(window) } },
      ];
    },
  );
  return { window, schedules };
}

export function ruleOfWindow({ start, end, timeZone, dst, dayMatch }: WindowRule): WindowRule {
  return is.defined({ start, end, timeZone, dst, dayMatch });
}

/** The state of a window, or of several as a group, from one reading of the clock. */
export function windowState(windows: Window[], now: number, count: number): WindowState {
  let desiredReplicas: number | undefined;
  const spans = windows.flatMap((window) => {
    const source = new Spans(window);
    const found = [];
    for (
      let span = source.from(now);
      span;
      span = found.length < count ? source.from(span.end) : undefined
    ) {
      if (span.start <= now)
        desiredReplicas = Math.max(desiredReplicas ?? 0, window.desiredReplicas ?? 1);
      found.push(span);
    }
    return found;
  });
  const next = spans.sort((a, b) => a.start - b.start).slice(0, count);
  return {
    active: desiredReplicas !== undefined,
    desiredReplicas: desiredReplicas ?? 0,
    next: next.map(({ start, end }) => ({ start: toIso(start), end: toIso(end) })),
  };
}
