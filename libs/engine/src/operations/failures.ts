import { z } from 'zod';
import { groupBy, is, toIso } from '#core';
import { readFailures, readSchedules, type Store, type StoredFailure } from '#redis';
import { instantOf, type StatsQuery, statsQuery } from './stats.js';

/** Which failed runs to gather. */
export interface FailureQuery {
  /** Only this job's. */
  job?: StatsQuery['job'];
  /** Only those that ended since an instant, or within a duration such as `1h`. All by default. */
  since?: StatsQuery['since'];
  /** How many of the newest to look at. 500 by default, and at most 1,000. */
  limit?: number;
}

/** Failed runs, gathered by error. */
export interface Failures {
  /** The instant that the query's `since` came to, if it had one. */
  since: string | null;
  /** How many failed runs were looked at. The counts of `errors` add up to this. */
  examined: number;
  /** Whether history may hold others that were not looked at. */
  more: boolean;
  /** The commonest first. */
  errors: CommonError[];
}

/** The failed runs that have one error. */
export interface CommonError {
  /** The error's first line, with `…` for each number or id that differs. For runs with no error, their reason. */
  message: string;
  /** What to give as the filter `error` to list, retry or cancel such runs. Null if they have no error. */
  error: string | null;
  /** How many of the runs that were looked at have it. */
  count: number;
  /** How many of those have been retried. */
  retried: number;
  /** When the first of them failed. */
  firstAt: string;
  /** When the last of them failed. */
  lastAt: string;
  /** The id of that last run. */
  latest: string;
}

interface Failure extends StoredFailure {
  line: string;
}

const MAX_EXAMINED = 1000;
const MAX_MESSAGE = 300;

// Less text than this is too likely to be in errors that were not looked at.
const MIN_FILTER = 8;

const WORD = /([\w-]+)/;
const DIGIT = /\d/;
const VARIES = '\0';

const failureQuery = is.strict({
  job: statsQuery.shape.job,
  since: statsQuery.shape.since,
  limit: z.optional(is.wholeNumber(1, MAX_EXAMINED)),
});

export async function gatherFailures(store: Store, query: FailureQuery): Promise<Failures> {
  const { job, since: asked, limit = 500 } = is.parse(failureQuery, query);
  const since =
    asked === undefined ? undefined : instantOf(asked, (await readSchedules(store.home, [])).now);
  const { failures, more } = await readFailures(store, { job, since }, limit);
  const all = failures.map((failure) => ({ ...failure, line: firstLineOf(failure.error) }));
  const errors = [...groupBy(all, ({ line, reason }) => shapeOf(line) || reason).values()]
    .flatMap((alike) => gather(alike, all))
    .sort((a, b) => b.count - a.count || Date.parse(b.lastAt) - Date.parse(a.lastAt));
  return { since: since === undefined ? null : toIso(since), examined: all.length, more, errors };
}

function firstLineOf(error = ''): string {
  const [line = ''] = error.trimStart().split(/[\r\n]/, 1);
  return line
    .slice(0, MAX_MESSAGE)
    .replace(/\p{Cs}$/u, '')
    .trimEnd();
}

/** The same for lines that differ only in words with a digit. */
function shapeOf(line: string): string {
  return line
    .split(WORD)
    .map((word) => (DIGIT.test(word) ? VARIES : word))
    .join('');
}

/**
 * Lines that are alike count as one error only if some text finds them and no others, so that
 * retrying by that text does not retry another error's runs.
 */
function gather(alike: Failure[], all: Failure[]): CommonError[] {
  const byLine = groupBy(alike, ({ line }) => line);
  const [first = [], ...others] = [...byLine.keys()].map((line) => line.split(WORD));
  const pieces = first
    .map((word, index) => (others.every((words) => words[index] === word) ? word : VARIES))
    .join('')
    .split(VARIES);
  const findsOnlyThese = (text: string): boolean =>
    all.filter(({ error }) => error?.includes(text)).length === alike.length;
  const shared =
    others.length > 0 &&
    pieces
      .map((piece) => piece.trim())
      .sort((a, b) => b.length - a.length)
      .find((piece) => piece.length >= MIN_FILTER && findsOnlyThese(piece));
  return shared
    ? [summarize(alike, pieces.join('…'), shared)]
    : [...byLine].map(([line, same]) => summarize(same, line, line));
}

function summarize(failures: Failure[], message: string, error: string): CommonError {
  const last = failures.reduce((a, b) => (b.finishedAt > a.finishedAt ? b : a));
  return {
    message: message || last.reason,
    error: error || null,
    count: failures.length,
    retried: failures.filter(({ retried }) => retried).length,
    firstAt: toIso(Math.min(...failures.map(({ finishedAt }) => finishedAt))),
    lastAt: toIso(last.finishedAt),
    latest: last.id,
  };
}
