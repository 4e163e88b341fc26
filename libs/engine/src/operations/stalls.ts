import { toIso } from '#core';
import { rewind, type Store, type StoredSchedule } from '#redis';
import { type Finding, nameSome, ok } from './diagnostics.js';
import type { Overview } from './overview.js';

type Stalled = Overview['stalled'];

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
  for (const one of first) if (await rewind(store, one.schedule, by)) rewound.push(one);
  const names = nameSome({ count: rewound.length, first: rewound });
  return rewound.length > 0 ? [ok('repair', `restarted ${names} from the present`)] : [];
}
