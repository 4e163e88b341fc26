// Seeded histories of one schedule, held against a model that knows only local times.
import { DateTime } from 'luxon';
import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '#core';
import { createBilling } from '../../../test/support/billing.js';
import { createRandom } from '../../redis/test/model/random.js';

const SEEDS = Number(process.env.SEEDS ?? 8);

// In these, a change of zone meets ticks that were backfilled from before the schedule.
const RARE_SEEDS = [63, 138, 262];

const STEPS = 60;

// The clocks of America change five days later.
const START = Date.parse('2027-03-09T00:30Z');

const ZONES = ['Asia/Tokyo', 'Europe/Paris', 'UTC', 'America/New_York', 'America/Los_Angeles'];

// Each is at as many minutes past as its hour, so an instant tells its local time in any of those zones.
const HOURS = [0, 6, 12, 17, 23];

function localTimeOf(instant) {
  const hour = new Date(instant).getUTCMinutes();
  return `${new Date(instant - hour * HOUR + 12 * HOUR).toISOString().slice(0, 10)} ${hour}`;
}

/** The instant of each local time of a definition, within some days of `now`. */
function instantsOf({ timeZone, hours }, now) {
  const instants = new Map();
  for (let days = -4; days <= 4; days++) {
    const date = DateTime.fromMillis(now, { zone: timeZone }).plus({ days });
    for (const hour of hours) {
      const at = date.set({ hour, minute: hour, second: 0, millisecond: 0 }).toMillis();
      instants.set(localTimeOf(at), at);
    }
  }
  return instants;
}

/** Which local times have fallen due, and when. */
class Model {
  now = START;
  due = new Map();
  /** Those from before the schedule that a backfill has taken up. */
  early = new Set();
  #definition;
  #kept = new Map();
  exists = false;

  #instants() {
    return new Map([...instantsOf(this.#definition, this.now), ...this.#kept]);
  }

  passTo(now) {
    for (const [local, at] of this.exists ? this.#instants() : [])
      if (at > this.now && at <= now && !this.due.has(local) && !this.early.has(local))
        this.due.set(local, at);
    this.now = now;
  }

  define(definition) {
    const before = this.#definition ? this.#instants() : new Map();
    this.#kept = new Map();
    for (const [local, at] of instantsOf(definition, this.now))
      if (at <= this.now && before.get(local) > this.now) this.#kept.set(local, before.get(local));
    [this.#definition, this.exists] = [definition, true];
  }
}

async function live(seed) {
  const { between, chance, pick, maybe } = createRandom(seed);
  let failing = true;
  const fails = () => failing && chance(0.3);
  const billing = await createBilling(new Date(START).toISOString(), { fails });
  const { ledger, schedules, clock, billed } = billing;
  const model = new Model();
  const someHours = () => [...new Set([pick(HOURS), ...HOURS.filter(() => chance(0.5))])];
  let definition = { timeZone: pick(ZONES), hours: someHours() };

  const apply = async (changes) => {
    definition = { ...definition, ...changes };
    model.define(definition);
    await billing.apply({
      cron: definition.hours.map((hour) => `${hour} ${hour} * * *`),
      timeZone: definition.timeZone,
      catchUp: pick(['latest', 'all']),
      successfulJobsHistoryLimit: maybe(0.7, 0, 1),
      failedJobsHistoryLimit: maybe(0.7, 0, 1),
      ttlSecondsAfterFinished: maybe(0.5, 1, 3600),
    });
  };
  const pass = async (ms, outage) => {
    model.passTo(model.now + ms);
    if (outage) billing.outageUntil(model.now);
    else await clock.advanceTo(new Date(model.now));
  };
  const backfill = (from, options) =>
    schedules.backfill('a', { from: new Date(from), to: new Date(model.now), ...options });
  const untilNearTick = async () => {
    const { next } = await schedules.get('a');
    return Math.max(0, Date.parse(next) - model.now + pick([-2, 0, 2]) * SECOND);
  };

  const check = async () => {
    await clock.advance(0);
    const done = billed.map(localTimeOf);
    expect(
      done.filter((local, index) => done.indexOf(local) < index),
      'done twice',
    ).toEqual([]);
    const ticks = await backfill(START, { sinceCreation: true, dryRun: true });
    expect(ticks.map(({ scheduledAt, standing }) => [Date.parse(scheduledAt), standing])).toEqual(
      [...model.due.values()]
        .sort((a, b) => a - b)
        .map((at) => [at, billed.includes(at) ? 'succeeded' : 'missing']),
    );
    expect(done.filter((local) => !model.due.has(local) && !model.early.has(local))).toEqual([]);
  };

  const zoneEdit = () => apply({ timeZone: pick(ZONES) });
  const steps = [
    zoneEdit,
    zoneEdit,
    zoneEdit,
    () => apply({ hours: someHours() }),
    () => apply({ hours: someHours(), timeZone: pick(ZONES) }),
    () => apply({}),
    () => pass(between(1, 600) * MINUTE),
    () => pass(between(1, 600) * MINUTE),
    async () => pass(Math.min(await untilNearTick(), DAY)),
    () => pass(between(1, 1800) * MINUTE, 'outage'),
    () => schedules.pause('a', { for: between(1, 20) * HOUR }),
    () => schedules.resume('a'),
    () => schedules.skip('a'),
    () => backfill(model.now - between(1, 72) * HOUR, { sinceCreation: true }),
    async () => {
      for (const { scheduledAt, beforeCreation } of await backfill(START - DAY))
        if (beforeCreation) model.early.add(localTimeOf(Date.parse(scheduledAt)));
    },
    () => ledger.runs.retryAll({ state: pick(['failed', 'skipped']) }),
    async () => {
      await schedules.remove('a');
      model.exists = false;
      await pass(between(0, 180) * MINUTE);
      await zoneEdit();
    },
    check,
  ];

  await apply({});
  for (let step = 0; step < STEPS; step++) await pick(steps)();
  await check();
  failing = false;
  await backfill(START, { sinceCreation: true });
  await check();
  expect(
    [...model.due.values()].filter((at) => !billed.includes(at)),
    'never done',
  ).toEqual([]);
  return model.due.size;
}

test.each([...Array.from({ length: SEEDS }, (_, index) => index + 1), ...RARE_SEEDS])(
  'no local time is done twice, or dropped without a record: seed %i',
  async (seed) => {
    expect(await live(seed)).toBeGreaterThan(0);
  },
);
