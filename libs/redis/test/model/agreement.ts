// What must be true of a ledger between any two scripts. Each check yields what it finds wrong.
import { DEFAULTS, SECOND } from '#core';
import { GROUPED_DELAY_MS, groupEntries } from './groups.js';
import { dueAt, isOpen, tasksOf } from './snapshot.js';

const JOB_STATES = ['wait', 'prioritized', 'delayed', 'active', 'completed', 'failed'];
const QUEUE_KEYS = [...JOB_STATES, 'id', 'meta', 'events', 'marker', 'pc'];
const TIER = /^stats:\d+[mh]:(.*)/;
const SCORES_A_MILLISECOND = 4096;

/** The keys that the records do not fully determine. Any other must be just as they say. */
const UNDETERMINED =
  /^(runs|tickets|names|due|audit|queues|revision|producer|fence|workers|failing|retrying|expiry:groups|queues:emptying|stalled|stats|rules|tombstones|tombstones:expiry|relay|relay-numbers|(set-aside|relay|steps|messages|children|downstream|stats|successes|queue|active|unplaced|output|receipts?|key|edits):.*)$/;

/** In place of a score or value that the records do not give. */
const ANY = Symbol('any');

const bucketOf = (run) =>
  isOpen(run) ? 'open' : ['succeeded', 'failed'].includes(run.state) ? run.state : 'other';

const ownerOf = (run) => (run.schedule ? `schedule:${run.schedule}` : `job:${run.job}`);

function* indexEntries({ format }, run) {
  const { id, schedule, job, scheduledAt } = run;
  const bucket = bucketOf(run);
  yield [`runs:${bucket}`, id, scheduledAt];
  yield [`runs:${bucket}:${ownerOf(run)}`, id, scheduledAt];
  if (!isOpen(run)) yield [`runs:ended-${bucket}:${ownerOf(run)}`, id, run.finishedAt];
  if (format < 2) return;
  if (run.parent) yield [`runs:${bucket}:parent:${run.parent}`, id, scheduledAt];
  if (!isOpen(run)) {
    if (schedule && job) yield [`runs:${bucket}:schedules-of:${job}`, schedule];
    return;
  }
  if (job) yield [`runs:open:job:${job}`, id, scheduledAt];
  yield [`runs:open:queue:${run.queue}`, id, scheduledAt];
  if (run.group) yield [`runs:open:group:${run.group}`, id, scheduledAt];
  if (run.dueAt) yield ['runs:open:shifted', id, scheduledAt];
  for (const [label, value] of Object.entries(run.labels ?? {}))
    yield [`runs:open:label:${label.length}:${label}:${value}`, id, scheduledAt];
}

function* runEntries({ key }, run) {
  const { id, attempts } = run;
  // What is skipped as soon as it is made never has any work.
  const neverOpened = run.reason === 'Suspended' && !key('work').has(id);
  if (!run.work && !run.through && !neverOpened) yield ['work', id];
  for (let attempt = 2; attempt <= attempts; attempt++) yield [`attempts:${id}`, String(attempt)];
  if (!isOpen(run)) {
    const ttl = run.policy.ttlSecondsAfterFinished;
    const at = run.finishedAt + (ttl ?? DEFAULTS.ttlSecondsAfterFinished) * SECOND;
    // A stretch of skipped ticks lasts as long as the latest to join it.
    if (run.state !== 'succeeded' || ttl !== undefined)
      yield ['expiry', id, run.through ? ANY : at];
    return;
  }
  if (run.timed || run.deadlineAt) yield ['timers', id, run.deadlineAt];
  if (run.schedule && attempts === 0 && run.task) {
    const kind = run.catchUpLimit && !run.exemptFromCatchUp ? 'ticks' : 'extras';
    yield [`line:${kind}:${run.schedule}`, id, dueAt(run)];
  }
  if (run.withChildren) yield ['parents', id];
  if (run.debounce) yield ['debounces', run.debounce];
}

function* taskEntries({ runs }, task) {
  const run = runs.get(task.run);
  if (task.parked) yield [`parked:${task.parked}`, task.id, run?.group ? ANY : run?.scheduledAt];
  if (task.lease) yield ['leases', task.id];
  const debounce = run?.attempts > 0 && isOpen(run) ? run.debounce : task.debounce;
  if (debounce) yield [`holders:debounce:${debounce}`, task.id];
  const chain = run ? (run.origin ?? (task.lease?.stop && run.id)) : task.retryChain;
  if (task.lease && chain) yield [`holders:chain:${chain}`, task.id];
}

function* chainEntries({ runs, key }) {
  for (const origin of new Set([...runs.values()].flatMap((run) => run.origin ?? []))) {
    const members = [...runs.values()].filter((run) => run.origin === origin);
    const name = `family:${origin}`;
    yield [name, 'members', String(members.length)];
    yield [name, 'open', String(members.filter(isOpen).length)];
    // It also remembers a success that history has let go.
    if (members.some(({ state }) => state === 'succeeded') || key(name).has('succeeded'))
      yield [name, 'succeeded'];
    for (const field of ['retriedAt', 'retriedIn']) if (key(name).has(field)) yield [name, field];
  }
}

/** As `[key, member, score]`. */
function* expectedEntries(ledger) {
  for (const run of ledger.runs.values()) {
    yield* indexEntries(ledger, run);
    yield* runEntries(ledger, run);
  }
  for (const task of ledger.tasks.values()) yield* taskEntries(ledger, task);
  yield* chainEntries(ledger);
  yield* groupEntries(ledger);
  for (const name of ledger.members('names'))
    for (const key of ['schedules', 'definitions', 'trails', 'owned:default']) yield [key, name];
  for (const id of ledger.members('workers')) yield ['workers:expiry', id];
  for (const id of ledger.members('failing')) yield ['failing:order', id];
}

function* checkDeterminedKeys(ledger) {
  const expected = new Set();
  for (const [key, member, score = ANY] of expectedEntries(ledger)) {
    expected.add(`${key} ${member}`);
    const found = ledger.key(key).get(member);
    if (found === undefined) yield `${key} lacks ${member}`;
    else if (score !== ANY && found !== score)
      yield `${key} has ${member} at ${found}, not ${score}`;
  }
  for (const key of ledger.keyNames.filter((name) => !UNDETERMINED.test(name))) {
    if (ledger.key(key).size === 0) yield `${key} belongs to nothing`;
    for (const member of ledger.members(key))
      if (!expected.has(`${key} ${member}`)) yield `${key} should not have ${member}`;
  }
}

function* checkOpenRun(ledger, run) {
  const { id, width = 1, completions = { needed: 1, succeeded: 0 } } = run;
  const tasks = tasksOf(ledger, run);
  const wanted = Math.min(width, completions.needed - completions.succeeded);
  if (tasks.length !== wanted) yield `${id} has ${tasks.length} tasks, not ${wanted}`;
  const named = run.task ?? tasks.find(({ implied }) => implied)?.id;
  if (!run.completions && tasks[0]?.id !== named) yield `${id} names another task than its own`;
  if (run.task && run.lease) yield `${id} keeps the lease of a task that has a record`;
  if (!run.task && ledger.format < 2) yield `${id} may not imply its task`;
  if (new Set(tasks.map(({ index }) => index)).size < tasks.length)
    yield `${id} has two tasks for one completion`;

  const leased = tasks.filter(({ lease }) => lease).length;
  if ((run.running ?? 0) !== leased) yield `${id} counts ${run.running} attempts, not ${leased}`;
  if (run.state !== (leased > 0 ? 'running' : 'waiting'))
    yield `${id} is ${run.state} with ${leased} leases`;

  if (run.attempts === 0) {
    const actsWhenDue = run.pendingSkip || ['Skip', 'Replace'].includes(run.concurrencyPolicy);
    const needed = actsWhenDue && dueAt(run) > ledger.now ? dueAt(run) : run.startBy + 1;
    if (needed && !(ledger.key('timers').get(id) <= needed))
      yield `${id} has no timer by ${needed}`;
  }
  if (run.debounce) {
    const entry = JSON.parse(ledger.key('debounces').get(run.debounce) ?? '{}');
    if (entry[run.attempts > 0 ? 'started' : 'waiting'] !== id)
      yield `${id} is not in its debounce key`;
  }
}

function* checkRuns(ledger) {
  for (const run of ledger.runs.values()) {
    if (isOpen(run)) yield* checkOpenRun(ledger, run);
    else if (['waiting', 'running'].includes(run.state)) yield `${run.id} ended as ${run.state}`;
    else if (!ledger.key('expiry').has(run.id)) {
      const at = ledger.key('expiry:groups').get(`runs:ended-succeeded:${ownerOf(run)}`);
      if (!(at <= run.finishedAt + DEFAULTS.ttlSecondsAfterFinished * SECOND))
        yield `${run.id} would not expire on time`;
    }
  }
}

function* checkTasks({ runs, tasks, key }) {
  for (const { id, run: runId, schedule, readyAt, parked, lease, implied } of tasks.values()) {
    if (tasks.get(id).recorded) yield `${id} is implied, and has a record`;
    if ([readyAt, parked, lease].filter(Boolean).length !== 1)
      yield `${id} is not exactly one of ready, parked and leased`;
    const run = runs.get(runId);
    const open = run !== undefined && isOpen(run);
    if (open && lease?.stop) yield `${id} is told to stop, but its run is open`;
    if (!open && !lease?.stop) yield `${id} has outlived its run, and is not told to stop`;
    if (open && !id.startsWith(`${run.queue}:`)) yield `${id} is not in its run's queue`;
    const spared = open && key(`runs:open:schedule:${schedule}`).size === 1;
    if (lease && schedule && !spared && !key(`active:${schedule}`).has(id))
      yield `${id} runs without its schedule's lock`;
    const holders = [...key(`active:${schedule}`).keys()];
    const others = holders.filter((holder) => holder === id || tasks.get(holder)?.run !== runId);
    if (implied && schedule && (!spared || others[0])) yield `${id} is implied, and not alone`;
    if (parked?.startsWith('worker:') && !key(`unplaced:${run?.queue}`).has(parked))
      yield `${id} waits where no worker looks`;
  }
}

/** The audit would wake these in the end, and so hide a release that wakes nobody. */
function* checkWaits({ tasks, key }) {
  for (const { id, parked } of tasks.values())
    if (/^(debounce|chain):/.test(parked) && key(`holders:${parked}`).size === 0)
      yield `${id} waits for ${parked}, which nobody holds`;
}

function* checkLeftovers({ runs, tasks, keyNames, key, members }) {
  for (const name of keyNames) {
    const [, schedule] = /^active:(.*)/.exec(name) ?? [];
    for (const id of schedule ? members(name) : []) {
      const task = tasks.get(id);
      if (task?.schedule !== schedule || runs.get(task.run)?.attempts === 0)
        yield `${name} should not have ${id}`;
    }
    const [, owner] = /^(?:steps|messages|children):(.*)/.exec(name) ?? [];
    if (owner && !runs.has(owner)) yield `${name} belongs to nothing`;
    const [, attempt, id] = /^output:(\d+):(.*)/.exec(name) ?? [];
    if (id && !(runs.get(id)?.attempts >= Number(attempt))) yield `${name} belongs to nothing`;
  }
  for (const name of [...members('stats'), ...keyNames.flatMap((one) => TIER.exec(one)?.[1] ?? [])])
    if (!key('stats:expiry').has(name)) yield `the statistics of ${name} would never expire`;
  for (const name of members('due')) if (!key('names').has(name)) yield `due has ${name}`;
  for (const [name, json] of key('debounces')) {
    const { waiting, started } = JSON.parse(json);
    for (const id of [waiting, started].filter(Boolean))
      if (runs.get(id)?.debounce !== name) yield `the debounce key ${name} should not have ${id}`;
  }
}

/** Only format 1 takes them. Those that it has left at an upgrade run out by themselves. */
function* checkJobLocks({ format, keyNames, tasks }) {
  for (const name of format === 1 ? keyNames : []) {
    const [, id] = /^queue:(.*):lock$/.exec(name) ?? [];
    if (id && !tasks.get(id)?.lease) yield `the job ${id} is locked, and has no lease`;
  }
}

/** By task id: whether the job has a hash, and each state that lists it. */
function jobsOf(ledger) {
  const jobs = new Map();
  const job = (id) => jobs.get(id) ?? jobs.set(id, { stored: false, states: [] }).get(id);
  for (const name of ledger.keyNames) {
    const [, queue, rest] = /^queue:([^:]+):(.*)/.exec(name) ?? [];
    if (queue && !QUEUE_KEYS.includes(rest) && !rest.endsWith(':lock'))
      job(`${queue}:${rest}`).stored = true;
    for (const id of JOB_STATES.includes(rest) ? ledger.members(name) : []) {
      const listed = job(`${queue}:${id}`);
      listed.states.push(rest);
      if (rest === 'delayed')
        listed.at = Math.floor(ledger.key(name).get(id) / SCORES_A_MILLISECOND);
    }
  }
  return jobs;
}

function fits({ states: [state], at }, task, now) {
  if (!task) return state === 'completed' || state === 'failed';
  if (task.lease) return state === 'active';
  // A parked task's job comes round once an hour, and is then parked again.
  if (task.parked) return state === 'delayed';
  if (task.group) return at === task.readyAt + GROUPED_DELAY_MS;
  if (task.readyAt > now) return at === task.readyAt;
  return state === 'wait' || state === 'prioritized' || at <= now;
}

function* checkJobs(ledger) {
  const jobs = jobsOf(ledger);
  for (const id of ledger.tasks.keys()) if (!jobs.has(id)) yield `${id} has no job`;
  for (const [id, job] of jobs) {
    const task = ledger.tasks.get(id);
    if (!job.stored || job.states.length !== 1 || !fits(job, task, ledger.now))
      yield `the job ${id} is ${JSON.stringify(job)}, and its task ${JSON.stringify(task)}`;
  }
}

const CHECKS = [
  checkRuns,
  checkTasks,
  checkJobs,
  checkJobLocks,
  checkDeterminedKeys,
  checkLeftovers,
  checkWaits,
];

export const disagreements = (ledger) => CHECKS.flatMap((check) => [...check(ledger)]);
