// A month of a schedule, tested in a moment.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTestLedger } from 'cronledger/testing';

test('billing runs on the last business day', async () => {
  await using world = await createTestLedger({
    now: '2027-01-01',
    handlers: { bill: () => 'done' },
  });
  await world.ledger.schedules.apply(
    {
      billing: {
        cron: '0 18 L * *',
        except: [{ calendar: 'closed' }],
        onExcluded: 'previous',
        job: 'bill',
      },
    },
    { calendars: { closed: { weekdays: ['sat', 'sun'] } } },
  );

  await world.clock.advance('31d');

  const runs = await world.ledger.runs.list({ state: 'succeeded' });
  assert.deepEqual(
    runs.map((run) => run.startedAt),
    ['2027-01-29T18:00:00.000Z'],
  );
});
