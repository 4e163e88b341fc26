import { isOpen } from './snapshot.js';

/** Remembers the waits and holds that were asked for, to hold every new attempt to them. */
export class WaitRules {
  /** By `queue`, by `queue:group`, and by `queue:` for the runs without a group. */
  #holds = new Map();
  /** By task. */
  #waits = new Map();
  #retriedAfter = [];

  noteHold({ queue, group = '' }, { hold, at, delayMs }, now) {
    const scope = hold === 'queue' ? queue : `${queue}:${group}`;
    this.#holds.set(scope, Math.max(at ?? now + delayMs, this.#holds.get(scope) ?? 0));
  }

  noteResume(queue, group) {
    this.#holds.delete(`${queue}:${group}`);
  }

  noteReport(task, { cause, wait }, now) {
    if (wait) this.#waits.set(task.id, now + wait.delayMs);
    if (wait?.hold) this.noteHold(task, wait, now);
    if (cause === 'RetryAfter') this.#retriedAfter.push(task.run);
  }

  /** Whether anything but a named group is held. */
  holdsQueue(now) {
    return [...this.#holds].some(([scope, until]) => until > now && !/:./.test(scope));
  }

  *check(before, after) {
    for (const id of this.#waits.keys()) if (!after.tasks.has(id)) this.#waits.delete(id);
    for (const { id, queue, group = '', lease } of after.tasks.values()) {
      if (!lease || before.tasks.get(id)?.lease?.token === lease.token) continue;
      if (this.#waits.get(id) > after.now) yield `${id} has cut its wait short`;
      for (const scope of [queue, `${queue}:${group}`])
        if (this.#holds.get(scope) > after.now) yield `${id} has started while ${scope} is held`;
    }
    for (const id of this.#retriedAfter.splice(0)) {
      const [was, is] = [before.runs.get(id), after.runs.get(id)];
      // A closed run drops these counts, and another attempt may have failed in the same call.
      if (was?.running !== 1 || !is || !isOpen(is)) continue;
      if (is.failures !== was.failures || is.streak !== was.streak)
        yield `${id} has paid for a RetryAfter`;
    }
  }
}
