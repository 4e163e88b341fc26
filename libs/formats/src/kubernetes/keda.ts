import { collect, DAY, quote, Rule, Spans, toIso, type WindowRule } from '#core';
import { Draft, type ReadContext } from '../reading.js';
import type { Setting } from '../setting.js';
import { nameOf } from './metadata.js';
import { readRobfig } from './robfig.js';

// How far the two rules are compared: through every shape of month and both clock changes.
const COMPARED = { ms: 4 * 366 * DAY, edges: 3000 };

/** Each cron trigger of a ScaledObject or ScaledJob is a window, in a group named after the object. */
export function readScaled(manifest: Setting, context: ReadContext): Draft[] {
  const group = nameOf(manifest);
  const spec = manifest.get('spec');
  const target = spec.get('scaleTargetRef', 'jobTargetRef').settle();
  const triggers = spec.get('triggers').items();
  if (triggers.length === 0) throw spec.get('triggers').missing('a trigger');
  const crons = triggers.filter((trigger) => {
    const type = trigger.get('type');
    if (type.word().toLowerCase() === 'cron') return true;
    trigger.settle();
    type.notice(`only cron triggers are read, so this ${quote(type.word())} trigger is left out`);
    return false;
  });
  if (crons.length === 0) spec.settle();
  else if (target.given)
    target.notice(`nothing is scaled from here; ask the window ${quote(group)} for the count`);

  const annotations = manifest.get('metadata').get('annotations');
  for (const key of annotations.keys.filter((one) => one.startsWith('autoscaling.keda.sh/paused')))
    annotations.get(key).notice('this is not honoured; the windows open and close all the same');

  return crons.map((trigger, index) => {
    const own = trigger.get('name').text() ?? String(index + 1);
    const draft = new Draft('windows', crons.length > 1 ? `${group}/${own}` : group, trigger);
    return readWindow(draft, trigger.get('metadata'), context).set({ group });
  });
}

function readWindow(draft: Draft, metadata: Setting, { now, timeZone }: ReadContext): Draft {
  const [start, end] = [metadata.get('start'), metadata.get('end')];
  const [zone, replicas] = [metadata.get('timezone', 'timeZone'), metadata.get('desiredReplicas')];
  const [opening, closing] = [readRobfig(start), readRobfig(end)];
  if (!replicas.given) throw replicas.missing('a count');
  const rule: WindowRule = {
    start: opening.cron,
    end: closing.cron,
    timeZone: zone.given || timeZone === undefined ? zone.word() : timeZone,
    dst: 'wall-clock',
    dayMatch: opening.dayMatch ?? closing.dayMatch,
  };
  draft
    .set({ ...rule }, start)
    .set({ end: rule.end }, end)
    .set({ timeZone: rule.timeZone }, zone);

  // A rule that cannot be read is reported when the window is checked.
  const difference = collect([], [], () => {
    const [starts, ends] = [opening, closing].map(
      (when) =>
        new Rule({ ...when, timeZone: rule.timeZone, dst: rule.dst }, { name: '', since: 0 }),
    );
    return starts && ends && firstDifference(new Spans(rule), starts, ends, now);
  });
  if (difference) {
    const [theirs, ours] = difference.open ? ['inactive', 'open'] : ['active', 'shut'];
    start.notice(
      `KEDA's rule first differs at ${toIso(difference.at)}, when it is ${theirs} and this window is ${ours}`,
    );
  }
  return draft.set({ desiredReplicas: replicas.number() }, replicas);
}

/** KEDA is active when the next end is no later than the next start. Both change only at an edge. */
function firstDifference(
  spans: Spans,
  starts: Rule,
  ends: Rule,
  now: number,
): { at: number; open: boolean } | undefined {
  for (let at = now, edges = 0; at < now + COMPARED.ms && edges < COMPARED.edges; edges++) {
    const [start, end] = [starts.next(at)?.at ?? Infinity, ends.next(at)?.at ?? Infinity];
    const open = (spans.from(at)?.start ?? Infinity) <= at;
    if (open !== (end < Infinity && end <= start)) return { at, open };
    at = Math.min(start, end);
  }
  return undefined;
}
