import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FORMAT_VERSION } from '#redis';
import { createWorld } from '../../../test/support/world.js';

const VERSIONS = Array.from({ length: FORMAT_VERSION }, (_, index) => index + 1);

const toBytes = (value) => (value.base64 ? Buffer.from(value.base64, 'base64') : value);

test.each(VERSIONS)(
  'a ledger stored in format %i reads as it did, and goes on',
  async (version) => {
    const { at, reads, commands } = JSON.parse(
      readFileSync(`test/fixtures/format-${version}.json`, 'utf8'),
    );
    const world = await createWorld({ startAt: at });
    for (const [command, key, ...values] of commands)
      await world.raw.call(command, key.replace('fixture', world.prefix), ...values.map(toBytes));
    const ledger = await world.open();
    const { schedules, runs } = ledger;
    expect({
      schedules: await schedules.list(),
      runs: await runs.list(),
      windows: await ledger.windows.list(),
      edits: await schedules.edits('paused'),
    }).toMatchObject(reads);
    expect(await world.output(reads.runs.find(({ state }) => state === 'failed').id)).toEqual([
      'hello',
      'hello',
    ]);

    expect(await ledger.doctor()).toContainEqual(
      expect.objectContaining({ check: 'damage', level: 'ok' }),
    );

    expect(await ledger.enqueue('work', 'again', { key: 'welcome' })).toMatchObject({
      created: false,
    });
    expect(
      await ledger.enqueue('work', 'newer', { debounce: { key: 'search', delay: '1m' } }),
    ).toMatchObject({ created: false });
    expect((await schedules.apply({}, { jobs: { migrate: { job: 'work' } } })).unchanged).toEqual([
      'migrate',
    ]);
    world.travel('2027-01-04T12:01:00Z');
    await ledger.startProducer();
    await world.startWorker({ on: ledger });
    await expect
      .poll(() => world.calls.map(({ schedule, payload }) => schedule ?? payload).sort())
      .toEqual([...(version > 1 ? [2] : []), 'later', 'newer', 'tenant:1/hourly']);
  },
);
