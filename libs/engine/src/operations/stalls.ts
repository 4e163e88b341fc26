import { toIso } from '#core';
import { readPast, readStretchesAhead, rewind, type Store, type StoredSchedule } from '#redis';
import { pastTicks } from '../schedules/past-ticks.js';
import { ifReadable } from '../schedules/rule.js';
import { type Finding, nameSome, ok } from './diagnostics.js';
import type { Overview } from './overview.js';

type Stalled = Overview['stalled'];

// Each is stored with the schedule until its time has come.
const MAX_SUCCEEDED = 1000;

/** The longest first. */
export function stalledAmong(schedules: StoredSchedule[]): Stalled {
  const first = schedules
    .flatMap(({ name, stalledUntil }) => (stalledUntil ? [{ name, stalledUntil }] : []))
    .sort((a, b) => b.stalledUntil - a.stalledUntil)
    .map(({ name, stalledUntil }) => ({ schedule: name, until: toIso(stalledUntil) }));
  return { count: first.length, first };
}

export async function rewindAll(store: Store, { first }: Stalled, by: string): Promise<Finding[]> {
  const rewound: Stalled['first'] = [];
  for (const one of first) {
    const succeeded = await succeededAhead(store, one.schedule);
    if (await rewind(store, { name: one.schedule, by, succeeded })) rewound.push(one);
  }
  const names = nameSome({ count: rewound.length, first: rewound });
  return rewound.length > 0 ? [ok('repair', `restarted ${names} from the present`)] : [];
}

/** The ticks that succeeded ahead of their time. Nothing if they are so many that their stretches must do. */
async function succeededAhead(store: Store, name: string): Promise<number[] | undefined> {
  const [stretches, past] = await Promise.all([
    readStretchesAhead(store, name),
    readPast(store, name),
  ]);
  const { stored } = past;
  if (!stretches || !stored) return undefined;
  const ticks = ifReadable(() =>
    stretches.flatMap(([after, through]) =>
      pastTicks(
        { ...past, stored, now: through },
        { from: new Date(after + 1), to: new Date(through) },
      ),
    ),
  );
  return ticks && ticks.length <= MAX_SUCCEEDED ? ticks.map(({ at }) => at) : undefined;
}
