// Steps, waits, messages and children, and what must be true of them. Each check yields what it finds wrong.
import { planChildren, readOutcomes, readSteps, stepId, storeSteps } from '#redis';
import { toRequests } from '../../../engine/src/runs/enqueue.js';
import { randomChild, WORKERS } from './inputs.js';
import { isOpen } from './snapshot.js';

export const MESSAGE = 'note';

const WRITES = [
  ({ pick, between }) => ({
    name: pick(['a', 'b']),
    kind: 'step',
    result: `${between(0, 99)}`,
    ms: 0,
  }),
  ({ pick }) => ({ name: 'nap', kind: 'sleep', wait: { delayMs: pick([0, 3000, 30_000]) } }),
  ({ pick, maybe }) => ({
    name: pick(['reply', 'another']),
    kind: 'receive',
    messages: [MESSAGE],
    wait: maybe(0.5, { delayMs: 8000 }),
  }),
];

const childrenOf = (random) => ({
  name: 'all',
  kind: 'children',
  runs: [randomChild(random), randomChild(random), randomChild(random)],
  failFast: random.chance(0.4),
});

/** A handler makes a few writes, and mostly suspends. It may have lost its lease, and not know it yet. */
async function pass(simulation, random) {
  const attempts = WORKERS.flatMap(({ id }) =>
    simulation.attemptsOf(id).map((lease) => ({ worker: id, lease })),
  );
  const { worker, lease } = random.pick(attempts) ?? {};
  const task = simulation.state.tasks.get(lease?.task);
  const run = simulation.state.runs.get(task?.run);
  if (!run?.job) return;
  // A child that had children in its own ordered group would rightly wait for ever.
  const kinds = run.parent ? WRITES : [...WRITES, childrenOf, childrenOf];
  const waitsFor = [];
  for (let count = random.between(1, 2); count > 0; count--) {
    const { name, ...write } = random.pick(kinds)(random);
    const id = stepId(task.index ?? 0, name);
    await simulation.do('storeStep', run.id, { ...lease, id, ...write });
    if (write.kind !== 'step') waitsFor.push(id);
  }
  const reports = [{ ...lease, cause: 'Suspended', waitsFor }];
  if (waitsFor.length > 0 && random.chance(0.8))
    await simulation.do('turn', worker, { queue: task.queue, reports, slots: 2 });
}

function send(simulation, { chance, maybe, pick }) {
  const { runs, tasks } = simulation.state;
  const waiting = [...tasks.values()].flatMap(({ run, waitsFor }) => (waitsFor ? run : []));
  const id = pick((chance(0.6) ? waiting : [...runs.keys()]).sort());
  return id && simulation.do('runs', 'send', id, MESSAGE, 1, { key: maybe(0.3, 'k') });
}

const relay = (simulation) => simulation.state.key('relay').size > 0 && simulation.do('relay');

export const STEP_OPERATIONS = [
  [16, pass],
  [4, send],
  [8, relay],
];

/** Writes as a worker does, which plans the children unless this run has made them. */
export async function storeStep(store, parent, { runs, failFast, ...write }) {
  const found = runs && (await readSteps(store, parent))?.find(({ id }) => id === write.id);
  if (runs && found?.run !== parent) {
    const of = { parent, step: write.id };
    const ended = found ? await readOutcomes(store, of, runs.length) : [];
    write.children = planChildren(store, of, await toRequests(runs), { failFast, ended });
  }
  return (await storeSteps(store.home, [write]))[0];
}

const stepsOf = ({ key }, id) =>
  new Map([...key(`steps:${id}`)].map(([name, json]) => [name, JSON.parse(json)]));

const unreadOf = ({ key }, id) => Number(key(`messages:${id}`).get('unread') ?? 0);

const slotsOf = ({ parent, slot, otherSlots = [] }) =>
  slot ? [{ parent, slot }, ...otherSlots] : otherSlots;

/** A message that is there may have come too late, but then the time is up. */
function hasWaited(ledger, { run, waitsFor }, now) {
  const steps = stepsOf(ledger, run);
  return waitsFor.some((id) => {
    const { finishedAt, wakeAt, pending, messages } = steps.get(id);
    return finishedAt || wakeAt <= now || pending === 0 || (messages && unreadOf(ledger, run) > 0);
  });
}

function* checkWaits(before, after) {
  for (const task of after.tasks.values()) {
    const was = before.tasks.get(task.id);
    const isAsleep = task.parked?.startsWith('suspended:') || task.readyAt > after.now;
    if (task.waitsFor && isAsleep && hasWaited(after, task, after.now))
      yield `${task.id} has not been woken`;
    if (task.lease && was?.waitsFor && !hasWaited(before, was, after.now))
      yield `${task.id} has started before its wait was over`;
  }
}

function* checkSteps(before, after, { id, steps: count = 0, messages = 0 }) {
  const steps = [...stepsOf(after, id).values()];
  if (steps.length !== count) yield `${id} counts ${count} steps, not ${steps.length}`;
  for (const [name, json] of before.key(`steps:${id}`))
    if (JSON.parse(json).finishedAt && after.key(`steps:${id}`).get(name) !== json)
      yield `${id} has changed its step ${name}`;
  for (const { kind, finishedAt, wakeAt } of steps)
    if (kind === 'sleep' && finishedAt < wakeAt) yield `${id} has cut a sleep short`;
  const held = steps.filter(({ message }) => message).length + unreadOf(after, id);
  if (held !== messages) yield `${id} has ${held} of its ${messages} messages`;
}

/** For when the relay has nothing left to deliver. */
function* checkChildren(ledger, parent) {
  const open = [...ledger.runs.values()].filter(isOpen);
  for (const { id, run, kind, pending, failed, failFast } of stepsOf(ledger, parent.id).values()) {
    if (kind !== 'children' || run !== parent.id) continue;
    const isOwn = (one) => one.parent === parent.id && one.slot?.endsWith(` ${id}`);
    const coming = open.flatMap(slotsOf).filter(isOwn).length;
    if (coming !== pending) yield `${parent.id} waits for ${pending} children, not ${coming}`;
    const hasEnded = !isOpen(parent) && parent.state !== 'succeeded';
    if ((hasEnded || (failFast && failed > 0)) && open.some(isOwn))
      yield `${parent.id} has not cancelled its children`;
  }
  for (const [slot, json] of ledger.key(`children:${parent.id}`)) {
    const [id, state] = /^\d/.test(slot) ? JSON.parse(json) : [];
    if (ledger.runs.has(id) && ledger.runs.get(id).state !== state)
      yield `${parent.id} was told that ${id} is ${state}`;
  }
}

/** Remembers the run of every slot, as history does not. */
export class StepRules {
  #made = new Map();

  *check(before, after) {
    yield* checkWaits(before, after);
    for (const run of after.runs.values()) {
      yield* checkSteps(before, after, run);
      if (run.steps && after.key('relay').size === 0) yield* checkChildren(after, run);
      for (const { parent, slot } of slotsOf(run)) {
        const name = `${parent} ${slot}`;
        if ((this.#made.get(name) ?? run.id) !== run.id) yield `the child ${name} is made twice`;
        this.#made.set(name, run.id);
      }
    }
  }
}
