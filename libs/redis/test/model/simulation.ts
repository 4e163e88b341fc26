import { expect } from 'vitest';
import { hasLabels } from '#core';
import { deliverAll, Ledger, planClaim } from '#engine';
import {
  claim,
  finishAndFetch,
  heartbeat,
  hold,
  inspect,
  limitGroups,
  produce,
  Store,
  sweep,
} from '#redis';
import { createWorld } from '../../../../test/support/world.js';
import { disagreements } from './agreement.js';
import { checkGroups, GroupRules } from './groups.js';
import { WaitRules } from './waits.js';
import { CAPABLE, WORKERS } from './inputs.js';
import { dueAt, takeSnapshot } from './snapshot.js';
import { Counts } from './stats.js';
import { StepRules, storeStep } from './steps.js';
import { checkLocksKept, checkLocksPassedOn, checkStarts, Outcomes } from './succession.js';

const START = '2027-01-04T00:00:00.000Z';

/** Redis expires the producer's lease by the real clock. */
const PRODUCER_LEASE_MS = 3_600_000;

/** How an operator's action may be turned down, given that it is chosen blindly. */
const REFUSALS = {
  cancel: ['WrongState', 'NotFound'],
  retry: ['WrongState'],
  send: ['WrongState'],
  backfill: ['WrongState'],
  remove: ['WrongState'],
  skip: ['WrongState', 'InvalidInput'],
  postpone: ['WrongState', 'InvalidInput'],
};

/** What has gone cannot be acted on, and a caller who adds work is told of a key of the wrong type. */
const REFUSED_WHEN_DAMAGED = /^NotFound|unknown schedule|WRONGTYPE .* doctor --repair/;

/**
 * What a repair may leave. Each goes by itself or with its run, which `drain` and `expireHistory`
 * then show. At worst a completion is done twice, or two runs of one debounce key both run.
 */
const HARMLESS = [
  /^the job |has no job$/,
  /^family:run_\w+ /,
  /^(timers|expiry) has \S+ at| has no timer by /,
  /^family:\S+ lacks open$/,
  /and nobody is woken$/,
  /^(output|steps|messages|children):\S+ belongs to nothing$/,
  /is not in its debounce key$|^(debounces|holders:debounce:\S+) lacks/,
  /has 3 tasks, not [12]$|has 2 tasks, not 1$|has two tasks for one completion$/,
  /^(work|attempts:\S+) (lacks|should not have)/,
  /^(workers:expiry|trails|expiry|timers|(active|holders):\S+|\S+:schedules-of:\S+) should not have/,
];

const workerOf = (id) => WORKERS.find((worker) => worker.id === id);

/** A ledger on a clock that stands still, with a producer and workers that act only when told to. */
export class Simulation {
  now = Date.parse(START);
  /** The snapshot after the latest operation. */
  state;
  log = [];
  /** While it is, operations must only succeed, and nothing else is checked. */
  damaged = false;
  repaired = false;
  #outcomes = new Outcomes();
  #counts = new Counts();
  #groupRules = new GroupRules();
  #stepRules = new StepRules();
  waitRules = new WaitRules();
  /** What the workers believe that they are running. */
  #attempts = [];
  #overruns = [];
  #producerToken;

  static async start(redis, format) {
    const world = await createWorld({ redis, startAt: START });
    world.freeze(START);
    await world.raw.hset(world.keys.format, 'version', format);
    const simulation = new Simulation(world, await world.open((options) => Store.open(options)));
    simulation.state = await takeSnapshot(world);
    return simulation;
  }

  constructor(world, store) {
    this.world = world;
    this.store = store;
    this.home = store.home;
    this.ledger = new Ledger(store);
    store.on('outcome', (outcome) => this.#outcomes.note(outcome));
    store.on('outcome', (outcome) => this.#counts.note(outcome, this.now));
    // Ids break ties between runs, so random ones would keep a seed from repeating.
    let count = 0;
    this.home.newRunId = () => `run_00${String(++count).padStart(4, '0')}`;
  }

  /** Calls one of the methods below, then checks the whole ledger. */
  async do(operation, ...given) {
    this.log.push(`${this.now} ${operation} ${JSON.stringify(given).replace(/(large )+/g, '…')}`);
    await Promise.resolve(this[operation](...given)).catch((error) => {
      if (!this.damaged || !REFUSED_WHEN_DAMAGED.test(`${error.code} ${error.message}`))
        throw error;
    });
    const before = this.state;
    const after = (this.state = await takeSnapshot(this.world));
    if (operation === 'repair') return this.#trustAgain();
    if (this.damaged) return;
    for (const name of after.members('names'))
      if (!before.key('names').has(name)) this.#outcomes.forgetTicksToCome(name, before);
    const faults = [
      ...disagreements(after),
      ...checkGroups(after),
      ...(this.repaired ? [] : this.#groupRules.check(before, after)),
      ...(this.repaired ? [] : this.waitRules.check(before, after)),
      ...(this.repaired ? [] : this.#stepRules.check(before, after)),
      ...this.#outcomes.check(before, after),
      ...checkStarts(before, after),
      ...checkLocksKept(before, after, CAPABLE.id),
      ...checkLocksPassedOn(before, after),
    ];
    this.#refuse(faults);
    // Damage can lose counts, which no repair brings back.
    if (!this.repaired) await this.#counts.check(this.ledger, this.now);
  }

  attemptsOf(worker, queue) {
    return this.#attempts
      .filter((one) => one.worker === worker && one.queue === (queue ?? one.queue))
      .map(({ task, token }) => ({ task, token }));
  }

  overrunsOf(worker) {
    return this.#overruns.filter((one) => one.worker === worker).map(({ lease }) => lease);
  }

  advance(ms) {
    this.now += ms;
    this.world.freeze(new Date(this.now).toISOString());
  }

  schedules(action, ...given) {
    return this.#unlessRefused(action, this.ledger.schedules[action](...given));
  }

  runs(action, ...given) {
    return this.#unlessRefused(action, this.ledger.runs[action](...given));
  }

  groups(action, ...given) {
    if (action === 'resume') this.waitRules.noteResume(...given);
    return this.ledger.groups[action](...given);
  }

  limitGroups(queue, perGroup) {
    return limitGroups(this.store, queue, perGroup);
  }

  enqueue(runs) {
    return this.ledger.enqueueMany(runs);
  }

  async produce() {
    const request = { producer: 'p', leaseMs: PRODUCER_LEASE_MS, limit: 10 };
    const { work } = await claim(this.home, { ...request, token: this.#producerToken });
    this.#producerToken = work.token;
    await produce(this.home, work.token, planClaim(work, this.world.logger));
  }

  sweep() {
    return sweep(this.home);
  }

  relay() {
    return deliverAll(this.store);
  }

  async repair() {
    await this.ledger.doctor({ repair: true });
    // Those of lost tasks expire by the real clock, which this one outruns.
    const { raw, keys } = this.world;
    for (const lock of await raw.keys(`${keys.queues}:*:lock`)) await raw.del(lock);
  }

  /** What an inspection finds. */
  async damage() {
    return (await inspect(this.home, Infinity)).damage;
  }

  async upgrade() {
    while (!(await this.home.call('upgrade', { raise: true })).result.done);
  }

  async turn(worker, given, lostReply) {
    const turn = { ...given, token: this.home.newRunId() };
    for (const report of turn.reports) this.#noteReport(worker, report);
    let { grants } = await finishAndFetch(this.home, workerOf(worker), turn);
    expect(grants.length).toBeLessThanOrEqual(turn.slots);
    if (lostReply)
      ({ grants } = await finishAndFetch(this.home, workerOf(worker), {
        ...turn,
        recovering: true,
      }));
    const reported = ({ task, token }) =>
      turn.reports.some((report) => report.task === task && report.token === token);
    this.#attempts = [
      ...this.#attempts.filter((attempt) => !reported(attempt)),
      ...grants.map(({ task, token, queue }) => ({ worker, queue, task, token })),
    ];
  }

  async heartbeat(worker, renewals, idleQueues) {
    const offer = idleQueues && { idleQueues };
    const { statuses } = await heartbeat(this.home, workerOf(worker), renewals, offer);
    if (this.damaged) return;
    expect(statuses.map((status) => status === 'WorkerLost')).toEqual(
      renewals.map(({ task, token }) => {
        const lease = this.state.tasks.get(task)?.lease;
        return lease?.token !== token || lease.stop === 'WorkerLost';
      }),
    );
  }

  async storeStep(run, write) {
    const { refusal } = await storeStep(this.store, run, write);
    const isHeld = this.state.tasks.get(write.task)?.lease?.token === write.token;
    if (!this.damaged) expect(refusal === 'lost').toBe(!isHeld || !this.state.runs.has(run));
  }

  async renewOverruns(worker, overruns) {
    const { freed } = await heartbeat(this.home, workerOf(worker), [], undefined, overruns);
    const isFreed = ({ task, token }) =>
      freed.some((one) => one.task === task && one.token === token);
    this.#overruns = this.#overruns.filter(({ lease }) => !isFreed(lease));
  }

  hold(request) {
    this.waitRules.noteHold(request, request.wait, this.now);
    return hold(this.home, request);
  }

  /** The worker forgets its attempts, and leaves their leases to run out. */
  crash(worker) {
    this.#attempts = this.#attempts.filter((attempt) => attempt.worker !== worker);
    this.#overruns = this.#overruns.filter((overrun) => overrun.worker !== worker);
  }

  async search(query) {
    const shownState = (run) =>
      run.state === 'waiting' && run.attempts === 0 && dueAt(run) > this.now
        ? 'scheduled'
        : run.state;
    const expected = [...this.state.runs.values()]
      .filter(
        (run) =>
          run.job === (query.job ?? run.job) &&
          run.schedule === (query.schedule ?? run.schedule) &&
          run.queue === (query.queue ?? run.queue) &&
          run.group === (query.group ?? run.group) &&
          (run.finishedAt ?? dueAt(run)) >= (query.since ?? -Infinity) &&
          (run.finishedAt ?? dueAt(run)) <= (query.until ?? Infinity) &&
          shownState(run) === (query.state ?? shownState(run)) &&
          hasLabels(run.labels, query.labels),
      )
      .sort((a, b) => b.scheduledAt - a.scheduledAt || (a.id < b.id ? 1 : -1));
    const found = await this.ledger.runs.list({ ...query, limit: 1000 });
    if (this.damaged) return;
    expect(found.map(({ id }) => id)).toEqual(expected.map(({ id }) => id));
  }

  #noteReport(worker, report) {
    const { task, token, overrunning } = report;
    const stored = this.state.tasks.get(task);
    if (stored?.lease?.token !== token) return;
    const { run, queue, group } = stored;
    this.waitRules.noteReport(stored, report, this.now);
    if (overrunning && group)
      this.#overruns.push({ worker, lease: { task, token, run, queue, group } });
  }

  #trustAgain() {
    this.damaged = false;
    this.#outcomes = new Outcomes(this.state);
    this.repaired = true;
    this.#refuse([...disagreements(this.state), ...checkGroups(this.state)]);
  }

  #refuse(faults) {
    const { tasks, runs } = this.state;
    // One whose run was lost holds nothing, while its worker is told to stop it.
    const orphans = [...tasks.values()].filter(({ lease, run }) => lease?.stop && !runs.has(run));
    const isExcused = (fault) =>
      HARMLESS.some((harmless) => harmless.test(fault)) ||
      orphans.some(({ id, run }) => fault.includes(id) || fault.endsWith(`beside ${run}`));
    const left = faults.filter((fault) => !this.repaired || !isExcused(fault));
    if (left.length > 0) throw new Error(left.join('\n'));
  }

  async #unlessRefused(action, call) {
    await call.catch((error) => {
      if (!REFUSALS[action]?.includes(error.code)) throw error;
    });
  }
}
