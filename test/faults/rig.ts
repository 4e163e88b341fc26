import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished } from 'vitest';
import { LOOKAHEAD, SILENT } from '#core';
import { connect } from '#engine';
import { outlastFaults } from '#redis';
import { mainOf, startNode } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';
import { Checker } from './checker.js';
import { checkGroups, summarizeGroups } from './group-checker.js';
import { GROUPS, groupWorkload } from './group-workload.js';
import { startProxy } from './proxy.js';
import { checkSteps, summarizeSteps } from './step-checker.js';
import { JOURNALED, STEP_HANDLERS, stepWorkload } from './step-workload.js';
import { checkUpstreams } from './upstream-checker.js';
import { PIPELINE, PIPELINE_SCHEDULES, UPSTREAM_HANDLERS } from './upstream-workload.js';
import { HANDLERS, PATIENT, SCHEDULES } from './workload.js';

export const SEED = Number(process.env.SEED ?? 1);

const GAP_MS = 350;
const PATIENTLY = { timeout: 90_000, interval: 500 };
const NAMES = Object.keys(SCHEDULES);
// With six partitions, no two of these share one.
const KEYED_GROUPS = [undefined, 'a', 'b', 'c', 'd'];
const WORKER = ['worker', '--handlers', 'handlers.mjs', '--allow-commands', '--lease-seconds', '2'];

/** The errors that a caller is told to expect while Redis is in trouble. */
function excused(error) {
  if (!['RedisUnavailable', 'RedisRefused', 'Contended'].includes(error.code)) throw error;
}

/** Two producers and three workers at work on a topology, and a checker that watches. */
export async function startRig(topology, { proxied, partitions } = {}) {
  const cwd = scratchFolder({
    'handlers.mjs': HANDLERS.replace(
      'export default {',
      `${JOURNALED}\n$&${STEP_HANDLERS}${UPSTREAM_HANDLERS}`,
    ),
    journal: '',
    groups: '',
    probes: '',
    steps: '',
    upstreams: '',
  });
  const ledger = await connect({
    redis: topology.url,
    partitions,
    logger: SILENT,
  });
  onTestFinished(() => ledger.close());
  const rival = await connect({ redis: topology.url, partitions, logger: SILENT });
  onTestFinished(() => rival.close());
  const checker = new Checker();
  const targets = {
    processes: [],
    proxies: [],
    ledgers: [ledger],
    servers: topology.servers,
    topologies: [topology],
  };

  for (const [app, ...flags] of [['producer'], ['producer'], WORKER, WORKER, WORKER]) {
    const proxy = proxied ? await startProxy(topology.servers[0].port) : undefined;
    let program;
    const start = (env) => {
      const own = (program = startNode(
        [mainOf(app), ...flags, '--redis', (proxy ?? topology).url],
        { cwd, env },
      ));
      void own.ended.then(
        ({ status, stderr }) =>
          status === null ||
          checker.violations.add(`a ${app} exited by itself: ${stderr.slice(-500)}`),
      );
    };
    start();
    await program.logged(/working|producing|standing by/);
    // Until it has had time to start, so that the faults do not leave the cores to start-ups alone.
    const restart = (env) =>
      program
        .stop('SIGKILL')
        .then(() => start(env))
        .then(() => sleep(3000));
    targets.processes.push({ signal: (name) => program.signal(name), restart });
    if (proxy) targets.proxies.push(proxy);
  }

  // While the processes start, a replica can lag so far that its primary takes no writes.
  await outlastFaults(() => ledger.schedules.apply(SCHEDULES));
  const created = await ledger.schedules.list();
  let firstTick =
    Math.floor(Math.max(...created.map(({ createdAt }) => Date.parse(createdAt))) / 1000) + 1;
  const acknowledged = new Map();
  const journal = () => readFileSync(join(cwd, 'journal'), 'utf8');

  const entriesOf = (file) =>
    readFileSync(join(cwd, file), 'utf8').split('\n').slice(0, -1).map(JSON.parse);

  function acknowledge(key, id) {
    checker.seeKey(key, id);
    acknowledged.set(key, id);
  }

  const groups = groupWorkload(ledger, acknowledge);
  await outlastFaults(() => groups.setLimits());
  const flows = stepWorkload(ledger);

  /** Each key is sent by two callers at once, and then again, with another group each time. */
  function enqueue(turn) {
    const key = `key${Math.floor(turn / 2)}`;
    return [ledger, rival].map(async (caller, index) => {
      const group = KEYED_GROUPS[(2 * turn + index) % KEYED_GROUPS.length];
      acknowledge(key, (await caller.enqueue('note', { key }, { key, group, ...PATIENT })).id);
    });
  }

  // A page of up to 200 is read in one step, so it cannot show a tick in two places.
  async function observe() {
    for (const schedule of NAMES) checker.see(await ledger.runs.list({ schedule, limit: 50 }));
  }

  async function inject(faults, count) {
    const kinds = Object.entries(faults).map(([name, [weight, on, strike]]) => ({
      weight,
      arbitrary: fc.constant({ name, on, strike }),
    }));
    const draws = fc.sample(
      fc.tuple(fc.oneof(...kinds), fc.noBias(fc.nat(999)), fc.noBias(fc.nat(999))),
      { seed: SEED, numRuns: count * 20, unbiased: true },
    );
    const [tally, busy] = [{}, new Map()];
    const occupy = (target, work) =>
      busy.set(
        target,
        work.catch(excused).finally(() => busy.delete(target)),
      );
    // A fault of the whole topology has the servers to itself.
    const rivals = { servers: [topology], topologies: topology.servers };
    let struck = 0;
    for (let turn = 0; struck < count; turn++) {
      const [{ name, on, strike }, pick, chance] = draws[turn % draws.length];
      const target = targets[on][pick % targets[on].length];
      if ([target, ...(rivals[on] ?? [])].some((one) => busy.has(one))) {
        await sleep(10);
        continue;
      }
      occupy(target, Promise.resolve(strike(target, chance / 1000)));
      tally[name] = (tally[name] ?? 0) + 1;
      for (const call of enqueue(struck++)) occupy(Symbol(), call);
      for (const group of Object.keys(GROUPS))
        if (!busy.has(group)) occupy(group, groups.topUp(group));
      if (!busy.has(flows)) occupy(flows, flows.topUp());
      if (struck % 8 === 0 && !busy.has(checker)) occupy(checker, observe());
      await sleep(GAP_MS);
    }
    await Promise.all(busy.values());
    return tally;
  }

  /** Forgets the runs so far, and those already staged, for a test that has destroyed their records. */
  async function startAfresh() {
    const { now } = await ledger.overview();
    firstTick = Math.ceil((Date.parse(now) + LOOKAHEAD) / 1000) + 1;
    checker.startAt(firstTick);
    truncateSync(join(cwd, 'journal'));
  }

  /** Resolves once every tick so far, and every enqueue that was acknowledged, has its outcome. */
  async function verify() {
    let lastTick;
    await expect
      .poll(async () => {
        await ledger.schedules.resume('paused');
        return (lastTick = Math.floor(Date.parse((await ledger.overview()).now) / 1000));
      }, PATIENTLY)
      .toBeDefined();
    await expect
      .poll(async () => {
        for (const state of ['succeeded', 'failed', 'cancelled'])
          checker.see(await ledger.runs.list({ state, limit: 1_000_000 }));
        for (const schedule of NAMES)
          checker.see(await ledger.runs.list({ schedule, state: 'skipped' }));
        return [
          ...checker.missing(NAMES, firstTick, lastTick),
          ...[...acknowledged.values()].filter((id) => !checker.outcomes.has(id)),
        ];
      }, PATIENTLY)
      .toEqual([]);
    expect(checker.holdAgainst(journal())).toEqual([]);

    const outcomes = [...checker.outcomes.values()];
    const counts = {
      retried: outcomes.filter(({ attempts }) => attempts > 1).length,
      enqueued: acknowledged.size,
    };
    for (const { state } of outcomes) counts[state] = (counts[state] ?? 0) + 1;
    return counts;
  }

  /** After `verify`. Resolves to how hard each group was worked. */
  async function verifyGroups() {
    const list = (job) => ledger.runs.list({ job, limit: 1_000_000 });
    const allRuns = async () => (await Promise.all(['tenant', 'probe'].map(list))).flat();
    await groups.probe();
    await expect
      .poll(async () => (await allRuns()).filter(({ finishedAt }) => !finishedAt), PATIENTLY)
      .toEqual([]);
    const [work, probes] = ['groups', 'probes'].map(entriesOf);
    expect(checkGroups(GROUPS, { work, probes, runs: await allRuns() })).toEqual([]);
    return summarizeGroups(work);
  }

  /** Resolves to how many steps, sleeps, messages and children there were. */
  async function verifySteps() {
    let evidence;
    // The journal first, as the ledger must then hold all that it tells of.
    const check = async () =>
      checkSteps((evidence = { entries: entriesOf('steps'), ...(await flows.evidence()) }));
    // A parent goes through the queue's backlog once for each of its waits.
    await expect.poll(check, { ...PATIENTLY, timeout: 2 * PATIENTLY.timeout }).toEqual([]);
    // Once more, for what the last runs wrote as they ended.
    await expect.poll(check, PATIENTLY).toEqual([]);
    return summarizeSteps(evidence);
  }

  /** Starts the schedules that wait for each other. Resolves to what checks them after the faults. */
  async function startPipeline() {
    await outlastFaults(() => ledger.schedules.apply(PIPELINE_SCHEDULES));
    return async () => {
      const lastTick = Date.parse((await ledger.overview()).now) / 1000;
      const check = async () => {
        // The journal first, as the ledger must then hold every success that it relies on.
        const entries = entriesOf('upstreams');
        const runs = await ledger.runs.list({ job: 'stage', limit: 1_000_000 });
        return { runs, violations: checkUpstreams(PIPELINE, { entries, runs, lastTick }) };
      };
      // A schedule that does one tick at a time may be far behind, and is stuck only if it stops gaining.
      for (let left = (await check()).violations; left.length > 0;) {
        const before = left.length;
        const fewer = async () => ((left = (await check()).violations).length < before ? [] : left);
        await expect.poll(fewer, PATIENTLY).toEqual([]);
      }
      const followers = (await check()).runs.filter(({ upstreams }) => upstreams.length > 0);
      return {
        followed: followers.filter(({ state }) => state === 'succeeded').length,
        skipped: followers.filter(({ reason }) => reason === 'UpstreamFailed').length,
      };
    };
  }

  return { ledger, startPipeline, inject, startAfresh, verify, verifyGroups, verifySteps, journal };
}
