import { randomUUID } from 'node:crypto';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { expect, inject, onTestFinished } from 'vitest';
import { openLedger } from '#engine';
import { keysOf } from '#redis';

/**
 * An empty ledger on real Redis. With `startAt`, its clock starts then and flows at the real rate
 * until `travel` moves it; without, it is Redis's own.
 */
export async function createWorld({
  startAt,
  partitions,
  redis = inject('redis'),
  prefix = `test-${randomUUID()}`,
} = {}) {
  const keys = keysOf(prefix);
  const raw = new Redis(redis).on('error', () => {});
  onTestFinished(() => raw.disconnect());

  let offset = startAt === undefined ? 0 : Date.parse(startAt) - Date.now();
  let frozenAt;
  const now = () => frozenAt ?? Date.now() + offset;
  const clock = startAt === undefined ? undefined : now;

  const logs = [];
  const at = (level) => (fields, message) => logs.push({ level, message, ...fields });
  const logger = { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };

  /** Another connection to the same ledger, as a second process would have. */
  const open = async (openWith = openLedger) => {
    const opened = await openWith({ redis, prefix, logger, clock, partitions });
    onTestFinished(() => opened.close());
    return opened;
  };
  const ledger = await open();
  const calls = [];

  const world = {
    redis,
    prefix,
    keys,
    raw,
    ledger,
    logs,
    logger,
    calls,
    now,
    clock,
    open,

    /** Jumps to an instant, or by a number of milliseconds. */
    travel(to) {
      offset = (typeof to === 'number' ? now() + to : Date.parse(to)) - Date.now();
      frozenAt = undefined;
    },

    /** Stops the clock at an instant, until the next `travel`. */
    freeze(at) {
      frozenAt = Date.parse(at);
    },

    /** A worker whose job `work` notes each call in `calls`, then does `then`. */
    startWorker({ then, on = ledger, ...options } = {}) {
      const work = (run) => (calls.push(run), then?.(run));
      return on.startWorker({ handlers: { work }, shutdownTimeoutSeconds: 0, ...options });
    },

    /** Resolves when the producer has dealt with all that is due. */
    async produced() {
      const upTo = now();
      await expect.poll(() => raw.zcount(`${keys.base}due`, '-inf', upTo)).toBe(0);
    },

    /** Oldest first. */
    async runs(schedule, state) {
      return (await ledger.runs.list({ schedule, state, limit: 10_000 })).reverse();
    },

    /** The ledger in short, oldest first: `05-12 13:45:00 skipped Superseded x3`. */
    async story(schedule) {
      return (await world.runs(schedule)).map(({ scheduledAt, state, reason, until, count }) =>
        [scheduledAt.slice(5, 19).replace('T', ' '), state, reason, until && `x${count}`]
          .filter(Boolean)
          .join(' '),
      );
    },

    /** Resolves to the run once it matches. */
    async reaches(id, fields) {
      let run;
      await expect.poll(async () => (run = await ledger.runs.get(id))).toMatchObject(fields);
      return run;
    },

    /** The text of the lines that a run's attempts have kept. */
    async output(id, options) {
      const texts = [];
      for await (const { text } of ledger.runs.logs(id, options)) texts.push(text);
      return texts;
    },

    /** The queue as a dashboard sees it. */
    queue(name = 'default') {
      const queue = new Queue(name, { connection: raw, prefix: keys.queues });
      onTestFinished(() => queue.close());
      return queue;
    },

    /** The names of the keys, without their common start. */
    async storedKeys() {
      const found = await raw.keys(`${keys.base}*`);
      return found.map((key) => key.slice(keys.base.length)).sort();
    },
  };
  return world;
}

export const tickId = (name, iso) => `${name}-${Date.parse(iso) / 1000}`;
