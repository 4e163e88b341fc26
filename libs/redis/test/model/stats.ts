import { expect } from 'vitest';
import { DAY } from '#core';

/** The statistics that the outcomes told to callers add up to. */
export class Counts {
  #outcomes = [];
  #checked = 0;

  note(outcome, at) {
    this.#outcomes.push({ ...outcome, at });
  }

  async check(ledger, now) {
    // A count that no outcome calls for stays, so it is found with the next outcome.
    if (this.#checked === this.#outcomes.length) return;
    this.#checked = this.#outcomes.length;
    const expected = {};
    for (const { job, state, count = 1, durationMs, at } of this.#outcomes) {
      if (at < now - 30 * DAY) continue;
      const own = (expected[job] ??= { succeeded: 0, failed: 0, cancelled: 0, skipped: 0 });
      own[state] += count;
      if (durationMs !== undefined) own.maxMs = Math.max(own.maxMs ?? 0, durationMs);
    }
    const found = (await ledger.jobs.stats()).map(
      ({ job, kind, succeeded, failed, cancelled, skipped, duration }) => [
        job ?? kind,
        { succeeded, failed, cancelled, skipped, maxMs: duration?.maxMs },
      ],
    );
    expect(Object.fromEntries(found)).toEqual(expected);
  }
}
