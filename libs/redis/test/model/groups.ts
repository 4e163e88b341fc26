// What must be true of groups, worked out from the tasks alone. Each check yields what it finds wrong.
import { groupBy } from '#core';
import { dueAt } from './snapshot.js';

export const GROUPED_DELAY_MS = Date.parse('2370-01-01T00:00:00Z');

const idOf = ({ queue, group }) => `${queue}:${group}`;

const byGroup = ({ tasks }) =>
  groupBy(
    [...tasks.values()].filter(({ group }) => group),
    idOf,
  );

/** As `[key, member, score]`. */
export function* groupEntries(ledger) {
  for (const [id, tasks] of byGroup(ledger)) {
    yield ['groups', id];
    for (const { part, sequence, jobId, lease } of tasks)
      if (!lease) yield [`backlog:${part}:${id}`, `${String(sequence).padStart(12, '0')}${jobId}`];
  }
  for (const {
    id,
    queue,
    name,
    limits,
    paused,
    turn,
    wakeAt,
    size,
    expiresAt,
    overruns,
  } of ledger.groups.values()) {
    if (limits || paused || expiresAt) yield ['groups', id];
    if (expiresAt) yield ['group-expiry', id, expiresAt];
    if (!expiresAt || overruns) yield [`group-sizes:${queue}`, name, size];
    if (paused) yield [`group-pauses:${queue}`, name];
    if (wakeAt) yield [`group-timers:${queue}`, name, wakeAt];
    if (turn === undefined) continue;
    const rotation = `rotation:${queue}:${turn}`;
    yield [rotation, name];
    yield [`rotations:${queue}`, String(turn), turn];
    if (ledger.key(rotation).has('')) yield [rotation, ''];
  }
}

export function* checkGroups(ledger) {
  const tasksByGroup = byGroup(ledger);
  for (const {
    id,
    parts,
    running,
    overruns = {},
    expiresAt,
    size = 0,
    inForce,
    paused,
    heldUntil,
    turn,
    wakeAt,
  } of ledger.groups.values()) {
    const tasks = tasksByGroup.get(id) ?? [];
    const [leased, waiting] = [tasks.filter((one) => one.lease), tasks.filter((one) => !one.lease)];
    const slots = Object.keys(running).sort().join();
    if (
      slots !==
      leased
        .map((task) => task.id)
        .sort()
        .join()
    )
      yield `${id} gives slots to ${slots}`;
    if (size + waiting.length !== 0)
      yield `${id} has the size ${size}, with ${waiting.length} tasks`;
    for (const [part, own] of groupBy(waiting, (task) => task.part))
      if (parts[part] !== own.length)
        yield `${id} counts ${parts[part]} in ${part}, not ${own.length}`;

    const kept = Object.values(overruns);
    if (kept.some((overrun) => !(expiresAt <= overrun.expiresAt)))
      yield `${id} would never free the slot of an overrun`;

    const isFull =
      (inForce.ordered && leased.length > 0) || leased.length + kept.length >= inForce.concurrency;
    const isStuck = inForce.ordered && waiting.some(({ parked }) => parked);
    const hasWork = waiting.some(({ readyAt }) => readyAt);
    if (hasWork && !paused && !isFull && !isStuck && turn === undefined && !wakeAt)
      yield `${id} has work, and nothing will give it a turn`;
    const isDue = waiting.some(({ readyAt }) => readyAt <= ledger.now);
    const isFree = !paused && !isFull && !inForce.max && !inForce.ordered && !heldUntil;
    if (isDue && isFree && turn === undefined && wakeAt > ledger.now)
      yield `${id} sleeps past a due run`;
  }
}

/** Remembers when each group's attempts started, to hold every new one to the limits. */
export class GroupRules {
  #starts = new Map();

  *check(before, after) {
    for (const id of this.#starts.keys())
      if (!after.groups.get(id)?.inForce.max) this.#starts.delete(id);
    const isNew = ({ id, lease }) => before.tasks.get(id)?.lease?.token !== lease.token;
    for (const [id, tasks] of byGroup(after)) {
      const leased = tasks.filter(({ lease }) => lease);
      const started = leased.filter(isNew);
      if (started.length === 0) continue;
      const { paused, heldUntil, inForce, overruns = {} } = after.groups.get(id);
      if (paused || heldUntil > after.now) yield `${id} has started a run while it is held`;
      const slots = leased.length + Object.keys(overruns).length;
      if (slots > inForce.concurrency) yield `${id} has ${slots} slots taken`;
      if (inForce.max) {
        const recent = (this.#starts.get(id) ?? []).filter(
          (at) => at > after.now - inForce.duration,
        );
        this.#starts.set(id, [...recent, ...started.map(() => after.now)]);
        if (this.#starts.get(id).length > inForce.max) yield `${id} has exceeded its rate limit`;
      }
      if (inForce.ordered) yield* checkOrder(after, tasks, started[0]);
    }
  }
}

function* checkOrder({ runs }, tasks, started) {
  const run = runs.get(started.run);
  for (const { run: id, lease, part } of tasks.filter((task) => task.run !== run.id)) {
    const other = runs.get(id);
    if (lease) yield `${run.id} has started beside ${id}, in an ordered group`;
    else if (part === 'upstream-parked') continue;
    else if (run.attempts === 1 && (part.startsWith('started') || isBefore(other, run)))
      // A tick that took another's place before the group was ordered keeps it.
      if (!run.schedule) yield `${run.id} has overtaken ${id}`;
  }
}

const isBefore = (a, b) =>
  dueAt(a) < dueAt(b) || (dueAt(a) === dueAt(b) && a.sequence < b.sequence);
