import { expect, test } from 'vitest';
import { createWorld } from '../../../test/support/world.js';

test('anchorAt fixes the phase of an interval, whenever the schedule is made or edited', async () => {
  const { ledger } = await createWorld({ startAt: '2027-03-01T12:00:00Z' });
  const nextOf = async (rule) => {
    await ledger.schedules.upsert('sync', { job: 'work', every: '7h', ...rule });
    return (await ledger.schedules.get('sync')).next;
  };
  expect(await nextOf({ anchorAt: '2027-03-01T00:30Z' })).toBe('2027-03-01T14:30:00.000Z');
  expect(await nextOf({ anchorAt: new Date('2027-03-02T03:00:00.200Z') })).toBe(
    '2027-03-01T13:00:01.000Z',
  );
  expect(await nextOf({})).toBe('2027-03-01T13:00:01.000Z');
  expect(await nextOf({ anchorAt: '2027-03-02 00:00', timeZone: 'Asia/Tokyo' })).toBe(
    '2027-03-01T15:00:00.000Z',
  );
  await expect(nextOf({ anchorAt: 'soon' })).rejects.toThrow('anchorAt');
});
