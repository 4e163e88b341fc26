// What must be true from one snapshot to the next. Each check yields what it finds wrong.
import { dueAt, isOpen } from './snapshot.js';

const ending = ({ state, reason }) => [state, reason].filter(Boolean).join(' ');

const leasedIn = ({ tasks }) => [...tasks.values()].filter(({ lease }) => lease);

/** Remembers every outcome, as history soon lets the records go. */
export class Outcomes {
  #endings = new Map();
  #repeats = [];

  /** Begins with the outcomes that a snapshot holds. */
  constructor({ runs = new Map() } = {}) {
    for (const run of runs.values()) if (!isOpen(run)) this.#endings.set(run.id, ending(run));
  }

  note(outcome) {
    if (this.#endings.has(outcome.id)) this.#repeats.push(`${outcome.id} has a second outcome`);
    this.#endings.set(outcome.id, ending(outcome));
  }

  *check(before, after) {
    yield* this.#repeats.splice(0);
    for (const run of after.runs.values()) {
      const [told, stored] = [this.#endings.get(run.id), isOpen(run) ? undefined : ending(run)];
      if (told !== stored) yield `${run.id} is ${ending(run)}, but its outcome was ${told}`;
    }
    for (const run of before.runs.values()) {
      // An edit takes back what was only staged.
      const staged = run.schedule && run.attempts === 0 && dueAt(run) > after.now;
      if (isOpen(run) && !staged && !after.runs.has(run.id) && !this.#endings.has(run.id))
        yield `${run.id} has gone without an outcome`;
    }
  }

  /** A new schedule knows only as much of a removed one of its name as history still holds. */
  forgetTicksToCome(schedule, { runs, now }) {
    for (const id of this.#endings.keys()) {
      const [, name, seconds] = /^(.*)-(\d+)$/.exec(id) ?? [];
      if (name === schedule && seconds * 1000 > now && !runs.has(id)) this.#endings.delete(id);
    }
  }
}

/** Nothing starts early, or beside an attempt that it should have waited for. */
export function* checkStarts(before, after) {
  const isNew = ({ id, lease }) => before.tasks.get(id)?.lease?.token !== lease.token;
  const leased = leasedIn(after);
  for (const task of leased.filter(isNew)) {
    const run = after.runs.get(task.run);
    if (!run) continue;
    if (Math.max(dueAt(run), before.tasks.get(task.id)?.readyAt ?? 0) > after.now)
      yield `${run.id} has started early`;
    const waitsItsTurn = (one) => one?.schedule && one.concurrencyPolicy !== 'Allow';
    for (const other of leased.filter((one) => one.run !== run.id)) {
      const otherRun = after.runs.get(other.run);
      const locked =
        task.lease.attempt === 1 &&
        waitsItsTurn(run) &&
        other.schedule === run.schedule &&
        (!isNew(other) || (other.lease.attempt === 1 && waitsItsTurn(otherRun)));
      const debounced = run.debounce && run.debounce === other.debounce;
      const chained =
        (run.origin ?? run.id) === (otherRun?.origin ?? other.retryChain ?? other.run);
      if (locked || debounced || chained) yield `${run.id} has started beside ${other.run}`;
    }
  }
}

/** A started run keeps its schedule's lock through its back-offs, while any worker can take it. */
export function* checkLocksKept(before, after, capableWorker) {
  if (![before, after].every(({ key }) => key('workers').has(capableWorker))) return;
  for (const { id, schedule, lease } of after.tasks.values()) {
    const lock = `active:${schedule}`;
    const backsOff = schedule && before.tasks.get(id)?.lease && !lease;
    if ((before.key(lock).has(id) || backsOff) && !after.key(lock).has(id))
      yield `${id} has lost ${lock}`;
  }
}

/** The audit would wake these in the end, and so hide a release that wakes nobody. */
export function* checkLocksPassedOn(before, after) {
  for (const name of after.members('names')) {
    if (before.key(`active:${name}`).size === 0 || after.key(`active:${name}`).size > 0) continue;
    const due = [...after.tasks.values()].filter(
      ({ schedule, readyAt }) => schedule === name && !(readyAt > after.now),
    );
    // A shifted run is woken in another order than it may start in, which only the audit puts right.
    const waits = ({ parked, run }) => parked === `lock:${name}` && !after.runs.get(run).dueAt;
    if (due.length > 0 && due.every(waits))
      yield `the lock of ${name} is free, and nobody is woken`;
  }
}
