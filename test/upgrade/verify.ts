import { expect } from 'vitest';
import { Checker } from '../faults/checker.js';
import { SCHEDULES } from './workload.js';

const NAMES = Object.keys(SCHEDULES);

const secondOf = (ms) => Math.floor(ms / 1000);

/** Lets the last deployment finish what is open, stops it, and resolves to the runs by id. */
export async function verify(rig, deployment, build) {
  await deployment.stopClient();
  const [checker, lastTick] = [new Checker(), secondOf(Date.now())];
  const enqueued = rig.acknowledged();
  const unfinished = async () => {
    const { runs, schedules } = await rig.read(build);
    checker.see(runs);
    const createdAt = Math.max(...schedules.map((schedule) => Date.parse(schedule.createdAt)));
    return [
      ...checker.missing(NAMES, secondOf(createdAt) + 1, lastTick),
      ...enqueued.map(({ id }) => id).filter((id) => !checker.outcomes.has(id)),
    ];
  };
  await expect.poll(unfinished, { interval: 1000 }).toEqual([]);
  await deployment.stop();

  // The checker also finds any outcome on which the two builds differ.
  const readings = await Promise.all([rig.read('old'), rig.read('new')]);
  const journal = rig.journal();
  const text = journal.map(({ what, id, attempt }) => `${what} ${id} ${attempt}`).join('\n');
  for (const { runs } of readings) checker.see(runs);
  expect(checker.holdAgainst(text)).toEqual([]);
  expect(overlaps(journal)).toEqual([]);
  expect(await rig.format()).toBe('1');

  const [{ runs }] = readings;
  const ids = (list) => [...new Set(list.map(({ id }) => id))].sort();
  const succeeded = runs.filter(({ schedule, state }) => !schedule && state === 'succeeded');
  expect(ids(succeeded)).toEqual(ids(enqueued));
  expect(runs.filter(({ schedule, state }) => schedule === 'all' && state === 'skipped')).toEqual(
    [],
  );
  const idOfKey = new Map(enqueued.map(({ key, id }) => [key, id]));
  expect(enqueued.filter(({ key, id }) => key && idOfKey.get(key) !== id)).toEqual([]);
  expect(journal.filter(({ id }) => checker.outcomes.get(id)?.state !== 'succeeded')).toEqual([]);
  return new Map(runs.map((run) => [run.id, run]));
}

/** The attempts under Forbid during which another of their schedule did something. */
function overlaps(journal) {
  return NAMES.filter((name) => SCHEDULES[name].concurrencyPolicy === 'Forbid').flatMap((name) => {
    const lines = journal.filter(({ id }) => id.startsWith(`${name}-`));
    const follows = ({ id, attempt }, last) => id === last.id && attempt === last.attempt;
    return lines.filter((line, n) => line.what !== 'start' && !follows(line, lines[n - 1]));
  });
}

/** The attempts whose run's work was started again later. */
export function repeated(journal) {
  const starts = journal.filter(({ what }) => what === 'start');
  return starts.filter((start) => starts.findLast(({ id }) => id === start.id) !== start);
}
