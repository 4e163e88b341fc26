import { plural } from '#core';
import { type Damage, describeDamage, inspect, readOverview, repair, type Store } from '#redis';
import { type Finding, ok, problem, warning } from './diagnostics.js';

// About two seconds of Redis's time, in short steps.
const ENTRIES_INSPECTED = 100_000;
const LISTED = 20;

/** What a loss means for the user, where no repair can make it good. */
const CONSEQUENCES: Partial<Record<string, string>> = {
  runs: 'if it had not finished, enqueue it again, or backfill its tick',
  work: 'if the run had not finished it has failed; enqueue it again, or backfill its tick',
  schedules: 'it goes on from its last known tick; if it was paused, pause it again',
  definitions: 'apply the schedule again',
  referents: 'apply it again',
};

const isLoss = ({ kind, key }: Damage): boolean =>
  key === 'definitions' || ((kind === 'lost' || kind === 'unreadable') && key in CONSEQUENCES);

/** Each place once, and losses first. */
function distinct(damage: Damage[]): Damage[] {
  const byPlace = new Map<string, Damage>();
  for (const one of damage) {
    const place = JSON.stringify([one.key, one.id]);
    if (!byPlace.has(place)) byPlace.set(place, one);
  }
  return [...byPlace.values()].sort((a, b) => Number(isLoss(b)) - Number(isLoss(a)));
}

async function notedDamage({ partitions }: Store): Promise<Damage[]> {
  const all = partitions.map((one) => readOverview(one, { limit: 0, overdueMs: 0 }));
  return (await Promise.all(all)).flatMap(({ damage }) => damage);
}

/** What any process has met, and what a look at the ledger finds now. It changes nothing. */
export async function damageFindings(store: Store): Promise<Finding[]> {
  const limit = ENTRIES_INSPECTED / store.partitions.length;
  const inspections = await Promise.all(store.partitions.map((one) => inspect(one, limit)));
  const found = distinct([
    ...(await notedDamage(store)),
    ...inspections.flatMap(({ damage }) => damage),
  ]);
  if (found.length === 0)
    return inspections.some(({ cutShort }) => cutShort)
      ? [ok('damage', 'none in the part of the ledger that was read; a repair reads all of it')]
      : [ok('damage', 'none')];
  const messages = found.slice(0, LISTED).map(describeDamage);
  if (found.length > LISTED) messages.push(`and at least ${found.length - LISTED} more`);
  return messages.map((message) => problem('damage', message, 'run "cronledger doctor --repair"'));
}

/** Mends the ledger, and says what is lost for good. */
export async function repairLedger(store: Store): Promise<Finding[]> {
  const noted = await notedDamage(store);
  const mended = await Promise.all(store.partitions.map(repair));
  const found = distinct([...noted, ...mended.flat()]);
  // Without its definition, a schedule does not go on, whatever became of its state.
  const gone = new Set(found.flatMap(({ key, id }) => (key === 'definitions' ? [id] : [])));
  return [
    ok('repair', found.length > 0 ? `mended ${plural(found.length, 'fault')}` : 'nothing to mend'),
    ...found
      .filter((one) => isLoss(one) && !(one.key === 'schedules' && gone.has(one.id)))
      .map((loss) => warning('repair', describeDamage(loss), CONSEQUENCES[loss.key] ?? '')),
  ];
}
