// Schedules that come after each other, and what must be true of them. Each check yields what it finds wrong.
import { randomSchedule, SCHEDULES } from './inputs.js';
import { isOpen } from './snapshot.js';

/** Each may come after those before it. */
export function applyAfter(simulation, random, index = random.between(0, SCHEDULES.length - 1)) {
  const known = SCHEDULES.slice(0, index).filter((name) => simulation.state.key('names').has(name));
  const after = known.filter(() => random.chance(0.8));
  const definition = { ...randomSchedule(random, simulation.now), ...(after[0] && { after }) };
  return simulation.do('schedules', 'apply', { [SCHEDULES[index]]: definition });
}

function retryDownstream(simulation, { pick }) {
  const runs = [...simulation.state.runs.values()].filter((run) => run.schedule && !isOpen(run));
  const id = pick(runs.map((run) => run.id).sort());
  return id && simulation.do('runs', 'retry', id, { downstream: true });
}

export const UPSTREAM_OPERATIONS = [
  ...Array(20).fill((simulation) => simulation.do('relay')),
  ...Array(8).fill(applyAfter),
  ...Array(3).fill(retryDownstream),
];

/** Remembers every success, as history does not. */
export class UpstreamRules {
  #succeeded = new Set();

  note({ id, state }) {
    if (state === 'succeeded') this.#succeeded.add(id);
  }

  *check({ runs, tasks, key, keyNames }) {
    for (const { id, attempts, upstreams = [] } of runs.values())
      for (const { name, id: upstream } of attempts > 0 ? upstreams : [])
        if (!this.#succeeded.has(upstream)) yield `${id} has started before ${name} succeeded`;
    if (key('relay').size > 0) return;

    for (const { run: id, parked } of tasks.values()) {
      if (parked === 'upstream:asked') yield `${id} waits for an answer that is not on its way`;
      for (const { name, state } of parked?.startsWith('upstream:') ? runs.get(id).upstreams : [])
        if (state !== 'succeeded' && !key(`downstream:waiters:${name}`).has(id))
          yield `${id} waits for ${name}, which will not tell it`;
    }
    for (const name of keyNames) {
      const [, upstream] = /^downstream:waiters:(.*)/.exec(name) ?? [];
      for (const [id, at] of upstream ? key(name) : []) {
        if (!runs.has(id) || !isOpen(runs.get(id))) yield `${name} should not have ${id}`;
        const works = (run) => run.schedule === upstream && run.scheduledAt === at;
        const ended = [...runs.values()]
          .filter(works)
          .filter((run) => /-\d+$/.test(run.origin ?? run.id));
        if (ended.length > 0 && !ended.some(isOpen)) yield `${id} waits for a tick that has ended`;
      }
    }
  }
}
