const secondOf = (time) => Date.parse(time) / 1000;

/**
 * Holds the rules of `after` against what the handlers wrote, in the order in which they wrote it.
 * `runs` are the ledger's, once the ticks up to `lastTick` have had time to end.
 */
export function checkUpstreams(pipeline, { entries, runs, lastTick }) {
  const neededBy = (schedule, second) =>
    (pipeline[schedule].after ?? []).map((name) => {
      const tick = second - (second % pipeline[name].seconds);
      return { name, tick, id: `${name}-${tick}` };
    });
  const startedAt = new Map(runs.map((run) => [run.id, run.startedAt]));
  const succeeded = new Map(
    runs.flatMap((run) => (run.state === 'succeeded' ? [[run.id, run.finishedAt]] : [])),
  );

  function* checkStarts() {
    const done = new Set();
    for (const { what, id, schedule, second, upstream } of entries) {
      if (what === 'done') done.add(id);
      for (const needed of what === 'start' ? neededBy(schedule, second) : []) {
        if (
          !done.has(needed.id) ||
          !succeeded.has(needed.id) ||
          startedAt.get(id) < succeeded.get(needed.id)
        )
          yield `${id} started before ${needed.id} succeeded`;
        const given = upstream[needed.name];
        if (given?.id !== needed.id || given.result !== needed.tick)
          yield `${id} was given ${JSON.stringify(given)} for ${needed.id}`;
      }
    }
  }

  function* checkEnds() {
    for (const { id, schedule, scheduledAt, until, finishedAt, reason } of runs) {
      if (!finishedAt && secondOf(scheduledAt) <= lastTick) yield `${id} was left waiting`;
      const last = reason === 'UpstreamFailed' ? secondOf(until) : 0;
      for (let tick = secondOf(scheduledAt); tick <= last; tick += pipeline[schedule].seconds)
        if (neededBy(schedule, tick).every((needed) => succeeded.has(needed.id)))
          yield `${schedule}-${tick} was skipped, though its upstreams succeeded`;
    }
  }
  return [...checkStarts(), ...checkEnds()];
}
