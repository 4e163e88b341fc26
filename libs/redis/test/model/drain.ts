import { expect } from 'vitest';
import { DAY, MINUTE, SECOND } from '#core';
import { CAPABLE, GROUPS, QUEUES, SCHEDULES, WORKERS } from './inputs.js';
import { MESSAGE } from './steps.js';

/** Enough for the audit to look at a parked task again, and far from the hour after which its job does. */
const MAX_IDLE_ROUNDS = 3;
const MAX_ROUNDS = 300;

/** With no producer and one worker at which all succeeds, every run must come to its end. */
export async function drain(simulation) {
  // After damage it may take the audit, which needs time to pass.
  const least = simulation.repaired ? SECOND : 0;
  // And after a minute, a parent asks for the children that have been lost.
  const idleMs = simulation.repaired ? MINUTE : SECOND;
  for (const { id } of WORKERS) if (id !== CAPABLE.id) await simulation.do('crash', id);
  for (const name of GROUPS) await simulation.do('groups', 'resume', 'default', name);
  const hasWork = ({ tasks, key }) => tasks.size + key('relay').size > 0;
  for (let round = 0, idle = 0; hasWork(simulation.state); round++) {
    for (const { run, parked, waitsFor } of simulation.state.tasks.values())
      if (parked && waitsFor?.some((id) => !id.endsWith(':all')))
        await simulation.do('runs', 'send', run, MESSAGE, 1);
    await simulation.do('heartbeat', CAPABLE.id, [], QUEUES);
    await simulation.do('sweep');
    for (const queue of QUEUES) {
      const reports = simulation.attemptsOf(CAPABLE.id, queue);
      await simulation.do('turn', CAPABLE.id, { queue, reports, slots: 50 });
    }
    if (simulation.state.key('relay').size > 0) await simulation.do('relay');
    const { tasks, groups, key, now } = simulation.state;
    const times = [
      ...[...tasks.values()].flatMap(
        ({ id, group, readyAt }) => (group ? undefined : readyAt) ?? key('leases').get(id) ?? [],
      ),
      ...[...groups.values()].flatMap(({ turn, wakeAt, overruns, expiresAt }) =>
        turn === undefined ? (wakeAt ?? (overruns && expiresAt) ?? []) : now,
      ),
    ];
    idle = times.length > 0 ? 0 : idle + 1;
    if (idle > MAX_IDLE_ROUNDS || round > MAX_ROUNDS)
      throw new Error(`these wait for ever: ${JSON.stringify([...tasks.values(), ...groups])}`);
    if (simulation.attemptsOf(CAPABLE.id).length === 0)
      await simulation.do(
        'advance',
        idle > 0
          ? idleMs
          : Math.max(
              Math.min(...times) - now,
              simulation.waitRules.holdsQueue(now) ? SECOND : least,
            ),
      );
  }
}

export async function expireHistory(simulation) {
  for (const name of SCHEDULES.toReversed()) await simulation.do('schedules', 'remove', name);
  for (const name of GROUPS) await simulation.do('groups', 'limits', 'default', name, null);
  for (const queue of QUEUES) await simulation.do('limitGroups', queue, null);
  await simulation.do('relay');
  await simulation.do('advance', 31 * DAY);
  await simulation.do('sweep');
  await simulation.do('sweep');
  expect([...simulation.state.runs.keys()]).toEqual([]);
  if (simulation.repaired) await simulation.do('repair');
  // Damage can leave an id in a queue with no job, which a worker passes over.
  for (const queue of QUEUES)
    await simulation.do('turn', CAPABLE.id, { queue, reports: [], slots: 50 });
  await simulation.do('advance', 3 * SECOND);
  await simulation.do('sweep');
  // The locks of format 1 expire by the real clock.
  expect(
    simulation.state.keyNames.filter((name) =>
      /^(queue:.*(?<!:lock)$|group|backlog|stats|rotation|steps|messages|children|parents|relay$|relay:)/.test(
        name,
      ),
    ),
  ).toEqual([]);
}
