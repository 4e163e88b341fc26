import { expect, test } from 'vitest';
import { declare, Store } from '#redis';
import { createWorld } from '../../../test/support/world.js';

const hourly = (payload) => ({ every: '1h', runOnStart: true, job: 'work', payload });
const V1 = { both: hourly(1), old: hourly(1) };
const V2 = { both: hourly(2), new: hourly(2) };

async function fleet() {
  const world = await createWorld({ startAt: '2027-01-04T00:00:00Z' });
  const start = async (schedules) => (await world.open()).declare({ schedules }, { owner: 'app' });
  const inForce = async () =>
    (await world.ledger.schedules.list()).map(
      ({ name, definition }) => `${name} ${definition.payload}`,
    );
  return { world, start, inForce };
}

test('the newest live replica wins, and a name stays while any declares it', async () => {
  const { world, start, inForce } = await fleet();
  await world.ledger.schedules.upsert('tenant', hourly(0));
  const old = await start(V1);
  const bad = await start(V2);
  expect(await inForce()).toEqual(['both 2', 'new 2', 'old 1', 'tenant 0']);
  await bad.stop();
  await expect.poll(inForce).toEqual(['both 1', 'old 1', 'tenant 0']);

  const good = await start(V2);
  await old.stop();
  await expect.poll(inForce).toEqual(['both 2', 'new 2', 'tenant 0']);
  await good.stop();
  await start(V2);
  expect(await world.runs('both')).toHaveLength(1);
});

test('a name that has moved to another owner does not keep the next version from starting', async () => {
  const { world, start, inForce } = await fleet();
  await start(V1);
  await world.ledger.schedules.upsert('old', hourly(9), { adopt: true });
  await start(V2);
  expect(await inForce()).toEqual(['both 2', 'new 2', 'old 9']);
  await expect(start(V1)).rejects.toMatchObject({ code: 'OwnerConflict' });
});

test('a replica that dies is dropped after its lease, but not for an outage that all shared', async () => {
  const { world, start, inForce } = await fleet();
  const store = await world.open((options) => Store.open(options));
  await start(V1);
  const declaration = JSON.stringify([Object.entries(V2), []]);
  await declare(store.home, { owner: 'app', replica: 'dead', leaseMs: 10_000, declaration });
  await expect.poll(inForce).toEqual(['both 2', 'new 2', 'old 1']);

  const heardFrom = () =>
    expect
      .poll(() =>
        world.raw.zcount(`${world.keys.base}roster:leases:app`, world.now() + 9000, '+inf'),
      )
      .toBeGreaterThan(0);
  world.travel(3_600_000);
  await heardFrom();
  expect(await world.raw.hlen(`${world.keys.base}roster:replicas:app`)).toBe(2);
  await expect.poll(() => (world.travel(300), inForce())).toEqual(['both 1', 'old 1']);
});
