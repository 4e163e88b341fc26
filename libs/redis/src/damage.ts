import { type Logger, quote } from '#core';

/** See storage/damage.lua. */
export interface Damage {
  kind: 'unreadable' | 'lost' | 'inconsistent' | 'stray' | 'unlisted' | 'wrongType';
  /** Without the partition's prefix. */
  key: string;
  id?: string;
  at: number;
}

const LOGGED_A_CALL = 10;

/** What a field of each hash is to a user. */
const RECORDS: Partial<Record<string, string>> = {
  runs: 'the run',
  work: 'the payload of the run',
  tickets: 'the task',
  schedules: 'the state of the schedule',
  definitions: 'the definition of the schedule',
  trails: 'the watermarks of the schedule',
  referents: 'the calendar or window',
};

export function describeDamage({ kind, key, id }: Damage): string {
  const field = `${RECORDS[key] ?? `in ${quote(key)}, the record`} ${quote(id)}`;
  const record = id === undefined ? `the record ${quote(key)}` : field;
  return {
    unreadable: `${record} cannot be read`,
    lost: `${record} is lost`,
    inconsistent: `${record} disagrees with other records`,
    stray: `${quote(key)} should not have ${quote(id)}`,
    unlisted: `${quote(key)} lacks ${quote(id)}`,
    wrongType: `the key ${quote(key)} holds another type than it should`,
  }[kind];
}

/** One line a call, as a deleted key can damage every record at once. */
export function logDamage(logger: Logger, partition: number, found: Damage[]): void {
  if (found.length === 0) return;
  const shown = found.slice(0, LOGGED_A_CALL).map(describeDamage).join('; ');
  logger.error(
    { partition, count: found.length },
    `the ledger is damaged: ${shown}; other work goes on; run "cronledger doctor --repair"`,
  );
}
