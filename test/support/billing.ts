import { randomUUID } from 'node:crypto';
import { Redis } from 'ioredis';
import { inject, onTestFinished } from 'vitest';
import { SILENT, toIso } from '#core';
import { Ledger, loadHandlers } from '#engine';
import { keysOf, Store } from '#redis';
import { Clock } from '../../libs/testing/src/clock.js';
import { Stage } from '../../libs/testing/src/stage.js';

/** An instant in short: `03-01 05:00`, with its seconds if it has any. */
export const short = (at) =>
  toIso(new Date(at).getTime()).slice(5, 19).replace('T', ' ').replace(/:00$/, '');

/**
 * A ledger on the test clock, whose job `bill` notes each success in `billed`, outside Redis. Unlike
 * that of `createTestLedger`, its clock can also move while no producer or worker does anything.
 */
export async function createBilling(now, { fails = () => false, during, format } = {}) {
  const time = { now: Date.parse(now) };
  const prefix = `test-${randomUUID()}`;
  const { base, format: formatKey } = keysOf(prefix);
  const raw = new Redis(inject('redis'));
  if (format) await raw.hset(formatKey, { version: format, partitions: 1, createdAt: time.now });
  const store = await Store.open({
    redis: inject('redis'),
    prefix,
    logger: SILENT,
    clock: () => time.now,
  });
  const ledger = new Ledger(store);
  const billed = [];
  const bill = async (run) => {
    await during?.(run);
    if (fails(run)) throw new Error('declined');
    billed.push(run.scheduledAt.getTime());
  };
  const clock = new Clock(new Stage(store, await loadHandlers({ bill }), time, 10_000), time);
  onTestFinished(async () => {
    await store.erase();
    await ledger.close();
    raw.disconnect();
  });

  const { schedules } = ledger;
  return {
    ledger,
    schedules,
    store,
    clock,
    raw,
    base,
    billed,

    /** Applies the schedule `a`. */
    apply: (fields, options) =>
      schedules.apply({ a: { job: 'bill', backoffLimit: 0, ...fields } }, options),

    /** Moves the clock, as if every producer and worker were down. */
    outageUntil(at) {
      time.now = new Date(at).getTime();
    },

    /** Oldest first: `03-01 11:00 skipped AlreadyFired`. */
    async story() {
      const runs = await ledger.runs.list({ schedule: 'a', limit: 1000 });
      return runs
        .reverse()
        .map(({ scheduledAt, state, reason }) =>
          [short(scheduledAt), state, reason ?? []].flat().join(' '),
        );
    },

    /** What a dry run of a backfill says: `03-01 05:00 succeeded`. */
    async standings(from, to, options) {
      const ticks = await schedules.backfill('a', { from, to, dryRun: true, ...options });
      return ticks.map(
        ({ scheduledAt, standing, beforeCreation }) =>
          `${short(scheduledAt)} ${standing}${beforeCreation ? ' before creation' : ''}`,
      );
    },
  };
}

export const paris = { cron: '0 6 1 * *', timeZone: 'Europe/Paris' };
export const noHistory = { successfulJobsHistoryLimit: 0, failedJobsHistoryLimit: 0 };
