import { cyclesIn, describeCycle, groupBy, hasOwnTicks, quote } from '#core';
import { checkPlacement, type Store, type StoredSchedule } from '#redis';
import { needOf } from '../schedules/needs.js';
import { type Finding, nameSome, problem, warning } from './diagnostics.js';

const MAX_FINDINGS = 20;

/** The waits for an upstream that cannot end, and those that can only end in a skip. */
export async function upstreamFindings(
  store: Store,
  schedules: StoredSchedule[],
  hasWorkers: boolean,
): Promise<Finding[]> {
  const byName = new Map(schedules.map((stored) => [stored.name, stored]));
  const links = schedules.flatMap(({ name, definition: { after = [] } }) =>
    after.map((upstream) => ({ upstream, schedule: name })),
  );
  const dependents = groupBy(links, ({ upstream }) => upstream);
  const upstreams = [...dependents.keys()].flatMap((name) => byName.get(name) ?? []);
  const needs = hasWorkers ? upstreams.map(({ definition }) => needOf(definition)) : [];
  const refusals = await checkPlacement(store.home, needs);
  const unserved = new Set(upstreams.filter((_, index) => refusals[index]));

  const cycles = cyclesIn(new Map(schedules.map(({ name, definition }) => [name, definition])));
  const findings = cycles.map((cycle) =>
    problem(
      'upstreams',
      `these schedules wait for each other, so none can start: ${describeCycle(cycle)}`,
      'take one of them out of "after"',
    ),
  );
  for (const [name, first] of dependents) {
    const upstream = byName.get(name);
    const ticks = `the ticks of ${nameSome({ count: first.length, first })}`;
    const skipped = `${ticks} are skipped, as the upstream ${quote(name)}`;
    const stuck = `${ticks} wait for ever, as the upstream ${quote(name)}`;
    if (!upstream || !hasOwnTicks(upstream.definition)) {
      const fix = 'apply it as a schedule, or take it out of "after"';
      findings.push(
        problem('upstreams', `${skipped} ${upstream ? 'has no ticks' : 'does not exist'}`, fix),
      );
    } else if (upstream.halted) {
      findings.push(
        problem('upstreams', `${stuck} is halted`, 'mend its definition, or its zone data'),
      );
    } else if (upstream.definition.suspend) {
      findings.push(warning('upstreams', `${skipped} is suspended`, 'take "suspend" off it'));
    } else if (unserved.has(upstream)) {
      findings.push(
        problem('upstreams', `${stuck} has no worker`, 'start a worker that can run it'),
      );
    }
  }
  return findings.slice(0, MAX_FINDINGS);
}
