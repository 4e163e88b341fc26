import { alwaysFails, isSureTick } from './workload.js';

const ticksOf = ({ scheduledAt, until }) => {
  const [first, last] = [scheduledAt, until ?? scheduledAt].map((time) => Date.parse(time) / 1000);
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
};

/** Holds the ledger against itself over time, and against what the handlers wrote outside it. */
export class Checker {
  violations = new Set();
  /** By run id; each tick of a skipped stretch has its own entry. */
  outcomes = new Map();

  #firstTick = 0;
  #doomed = new Set();
  #runOfKey = new Map();

  /** To be told of every run that a caller, or the ledger, says has a key. */
  seeKey(key, id) {
    if (id !== (this.#runOfKey.get(key) ?? id)) this.violations.add(`the key ${key} made two runs`);
    this.#runOfKey.set(key, id);
  }

  /** From now on, leaves out the runs from before this second. */
  startAt(second) {
    this.#firstTick = second;
  }

  /** To be shown runs often enough to see each before history is trimmed. */
  see(runs) {
    const seen = new Set();
    for (const run of runs.filter(({ finishedAt }) => finishedAt)) {
      if (run.payload?.key) this.seeKey(run.payload.key, run.id);
      if (run.payload?.doomed) this.#doomed.add(run.id);
      if (run.startedAt && run.startedAt < run.dueAt)
        this.violations.add(`${run.id} started early`);
      const ticks = run.until ? ticksOf(run) : undefined;
      if (
        ticks?.every((tick) => isSureTick(run.schedule, tick)) &&
        ticks.length !== (run.count ?? ticks.length)
      )
        this.violations.add(`${run.id} miscounts its ticks`);
      const counted = ticksOf(run).filter((tick) => tick >= this.#firstTick);
      for (const id of counted.map((tick) => (ticks ? `${run.schedule}-${tick}` : run.id))) {
        const outcome = { state: run.state, reason: run.reason, attempts: run.attempts };
        const known = this.outcomes.get(id) ?? outcome;
        if (seen.has(id) || JSON.stringify(known) !== JSON.stringify(outcome))
          this.violations.add(`${id} has two outcomes: ${JSON.stringify([known, outcome])}`);
        seen.add(id);
        this.outcomes.set(id, outcome);
      }
    }
  }

  /** The ids of the ticks from one second to another that have no outcome yet. */
  missing(schedules, first, last) {
    const seconds = ticksOf({
      scheduledAt: new Date(first * 1000).toISOString(),
      until: new Date(last * 1000).toISOString(),
    });
    return schedules
      .flatMap((name) =>
        seconds.filter((second) => isSureTick(name, second)).map((second) => `${name}-${second}`),
      )
      .filter((id) => !this.outcomes.has(id));
  }

  /** Only for runs that have ended, whose attempts are all known. */
  holdAgainst(journal) {
    const lines = new Set();
    for (const line of journal.trim().split('\n')) {
      const [what, id, attempt] = line.split(' ');
      if (what === 'overlap') this.violations.add(`${id} overlapped another run of its schedule`);
      if (lines.has(line)) this.violations.add(`${id} repeated attempt ${attempt}`);
      if (Number(attempt) > (this.outcomes.get(id)?.attempts ?? Infinity))
        this.violations.add(`${id} made attempt ${attempt}, which the ledger lacks`);
      lines.add(line);
    }
    for (const [id, { state, attempts }] of this.outcomes) {
      if (state === 'succeeded' && !lines.has(`end ${id} ${attempts}`))
        this.violations.add(`${id} succeeded without its work being done`);
      if (state === 'failed' && !alwaysFails(id) && !this.#doomed.has(id))
        this.violations.add(`${id} failed`);
    }
    return [...this.violations];
  }
}
