import { checkWrites, type Store } from '#redis';
import { type Finding, ok, problem } from './diagnostics.js';

/** Whether Redis takes the ledger's writes. A full Redis is the subject of another check. */
export async function writeFindings(store: Store): Promise<Finding[]> {
  const refused = (await checkWrites(store)).filter(({ fault }) => fault.kind !== 'full');
  const withheld = refused.filter(({ fault }) =>
    ['permission', 'unknown command'].includes(fault.kind),
  );
  const commands = [...new Set(withheld.map(({ command }) => command))].join(', ');
  const other = refused.find((write) => !withheld.includes(write));
  const findings = [
    commands &&
      problem(
        'writes',
        `Redis withholds ${commands}, which cronledger needs`,
        `allow its user "~${store.prefix}:* +@all -@dangerous", and disable none of them`,
      ),
    other &&
      problem(
        'writes',
        other.fault.message,
        'mend that; producers and workers then go on by themselves',
      ),
  ].filter((finding) => typeof finding === 'object');
  return findings.length > 0 ? findings : [ok('writes', 'Redis accepts them')];
}
