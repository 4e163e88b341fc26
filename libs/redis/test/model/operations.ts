// Each operation chooses its arguments, and hands them to the simulation.
import { SECOND } from '#core';
import {
  GROUPS,
  JOBS,
  LABELS,
  QUEUES,
  randomLimits,
  randomRun,
  randomSchedule,
  SCHEDULES,
  WORKERS,
} from './inputs.js';
import { isOpen } from './snapshot.js';
import { STEP_OPERATIONS } from './steps.js';

const STATES = ['scheduled', 'waiting', 'running', 'succeeded', 'failed', 'skipped', 'cancelled'];

const ENDINGS = [
  {},
  {},
  {},
  {},
  { result: '"done"', output: { lines: [{ number: 1, json: '[1,0,"info","hi"]' }], keepFrom: 1 } },
  { cause: 'Error', error: 'no luck' },
  { cause: 'Error', error: 'no luck' },
  { cause: 'Error', action: 'FailJob' },
  { cause: 'Error', action: 'Ignore' },
  { cause: 'Shutdown' },
  { cause: 'Timeout', overrunning: true },
  { cause: 'HttpStatus', wait: { delayMs: 9000 } },
  { cause: 'RetryAfter', wait: { delayMs: 0 } },
  { cause: 'RetryAfter', wait: { delayMs: 12_000, hold: 'group' } },
  { cause: 'RetryAfter', wait: { delayMs: 4000, hold: 'queue' } },
];

const onSchedule = (action, optionsOf) => (simulation, random) => {
  const name = random.pick(simulation.state.members('names'));
  const options = optionsOf ? [optionsOf(random, simulation.now)] : [];
  return name && simulation.do('schedules', action, name, ...options);
};

const onRun = (action, prefers, optionsOf) => (simulation, random) => {
  const all = [...simulation.state.runs.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
  const run = random.pick(random.chance(0.8) ? all.filter(prefers) : all);
  return run && simulation.do('runs', action, run.id, ...(optionsOf ? [optionsOf(random)] : []));
};

function turn(simulation, { between, chance, maybe, pick }) {
  const { id, queues, capacity } = pick([WORKERS[0], ...WORKERS]);
  const queue = chance(0.7) ? 'default' : pick(queues);
  // Some of these have lost their lease, and do not know it yet.
  const reports = simulation
    .attemptsOf(id, queue)
    .filter(() => chance(0.5))
    .map((lease) => ({ ...lease, ...pick(ENDINGS) }));
  const free = capacity && { cpu: between(0, capacity.cpu) };
  return simulation.do(
    'turn',
    id,
    { queue, reports, slots: between(0, 4), free },
    maybe(0.1, 'lost reply'),
  );
}

function heartbeat(simulation, { chance, maybe, pick }) {
  const { id } = pick(WORKERS);
  const renewals = simulation.attemptsOf(id).map((lease) => ({
    ...lease,
    stopping: maybe(0.1, 'Shutdown', 'DeadlineExceeded'),
    progress: maybe(0.2, '50'),
  }));
  return simulation.do('heartbeat', id, renewals, chance(0.9) ? QUEUES : undefined);
}

function renewOverruns(simulation, { chance, pick }) {
  const { id } = pick(WORKERS);
  const overruns = simulation.overrunsOf(id).map((lease) => ({ ...lease, returned: chance(0.5) }));
  return simulation.do('renewOverruns', id, overruns);
}

/** As for a run in another partition. */
function holdFromElsewhere(simulation, { maybe, pick }) {
  const wait = { at: simulation.now + pick([-1, 6000]), hold: pick(['group', 'group', 'queue']) };
  return simulation.do('hold', { queue: pick(QUEUES), group: maybe(0.7, ...GROUPS), wait });
}

function filterOf({ now }, { between, maybe }) {
  return {
    state: maybe(0.6, ...STATES),
    job: maybe(0.5, ...JOBS),
    schedule: maybe(0.2, ...SCHEDULES),
    labels: maybe(0.3, ...LABELS),
    queue: maybe(0.2, ...QUEUES),
    group: maybe(0.3, ...GROUPS),
    since: maybe(0.3, new Date(now - between(0, 60) * SECOND)),
    until: maybe(0.3, new Date(now + between(0, 10) * SECOND)),
  };
}

function search(simulation, random) {
  return simulation.do('search', filterOf(simulation, random));
}

const inBulk = (action) => (simulation, random) =>
  simulation.do('runs', action, { ...filterOf(simulation, random), job: random.pick(JOBS) });

export function apply(simulation, random) {
  const definition = randomSchedule(random, simulation.now);
  return simulation.do('schedules', 'apply', { [random.pick(SCHEDULES)]: definition });
}

function enqueue(simulation, random) {
  const runs = Array.from({ length: random.between(1, 3) }, () => randomRun(random));
  return simulation.do('enqueue', runs);
}

const pastRange = ({ between, maybe }, now) => ({
  from: new Date(now - between(20, 60) * SECOND),
  to: new Date(now - between(0, 15) * SECOND),
  force: maybe(0.3, true),
});

const onGroup = (action, optionsOf) => (simulation, random) =>
  simulation.do(
    'groups',
    action,
    'default',
    random.pick(GROUPS),
    ...(optionsOf ? [optionsOf(random)] : []),
  );

const STEPS_MS = [1, 500, 1000, 3000, 5000, 5000, 10_000, 10_000, 20_000, 70_000];

const WEIGHTED = [
  [24, turn],
  [16, (simulation, { pick }) => simulation.do('advance', pick(STEPS_MS))],
  [12, (simulation) => simulation.do('produce')],
  [8, (simulation) => simulation.do('sweep')],
  ...STEP_OPERATIONS,
  [7, heartbeat],
  [7, enqueue],
  [5, apply],
  [4, search],
  [4, onRun('cancel', (run) => isOpen(run) && run.attempts > 0)],
  [2, onRun('cancel', isOpen)],
  [
    5,
    onRun(
      'retry',
      (run) => !isOpen(run),
      ({ maybe }) => ({ force: maybe(0.5, true) }),
    ),
  ],
  [1, inBulk('cancelAll')],
  [1, inBulk('retryAll')],
  [3, onSchedule('trigger')],
  [2, onGroup('limits', randomLimits)],
  [1, onGroup('pause')],
  [1, holdFromElsewhere],
  [2, renewOverruns],
  [3, onGroup('resume')],
  [
    2,
    (simulation, random) => simulation.do('limitGroups', random.pick(QUEUES), randomLimits(random)),
  ],
  [2, onSchedule('backfill', pastRange)],
  [1, onSchedule('pause', ({ maybe }) => ({ for: maybe(0.5, '25s') }))],
  [2, onSchedule('resume')],
  [1, onSchedule('skip')],
  [1, onSchedule('postpone', ({ pick }) => ({ by: pick(['3s', '25s']) }))],
  [1, onSchedule('remove')],
  [1, (simulation, { pick }) => simulation.do('crash', pick(WORKERS).id)],
];

export const OPERATIONS = WEIGHTED.flatMap(([weight, operation]) => Array(weight).fill(operation));
