import { Test } from '@nestjs/testing';
import { connect, CronledgerError } from 'cronledger';
import { Ledger } from 'cronledger/nestjs';
import { createTestLedger } from 'cronledger/testing';
import { AppModule } from './app.module';
import { digest } from './digests';
import { Mailer } from './mailer';

const PATIENCE_MS = 120_000;

test(
  'the real AppModule runs on the test clock',
  async () => {
    const { ledger, clock, close } = await createTestLedger({ now: '2027-01-01', patience: '1m' });
    const sent: string[] = [];
    const app = await Test.createTestingModule({ imports: [AppModule] })
      .overrideProvider(Ledger)
      .useValue(ledger)
      .overrideProvider(Mailer)
      .useValue({ send: (to: string) => sent.push(to) })
      .compile();
    await app.init();

    const { id } = await ledger.enqueue(digest, { to: 'nobody' });
    await clock.advance('3d');
    expect(sent).toEqual(['ops', 'ops', 'ops']);
    expect(await ledger.runs.get(id)).toMatchObject({ reason: 'FailurePolicy', attempts: 1 });

    await app.close();
    await close();
  },
  PATIENCE_MS,
);

test(
  'the real AppModule runs on Redis, inline and in a child',
  async () => {
    const app = await Test.createTestingModule({ imports: [AppModule] }).compile();
    await app.init();
    const ledger = app.get(Ledger);
    for (const isolation of ['inline', 'process'] as const) {
      const { id } = await ledger.enqueue(digest, { to: isolation }, { isolation });
      expect(await ledger.runs.result(id)).toBe(`sent to ${isolation}`);
    }
    expect(await (await ledger.startMetrics()).text()).toContain('cronledger_');
    await app.close();
  },
  PATIENCE_MS,
);

test("an error that Node makes outside Jest's sandbox is still explained", async () => {
  const refused = connect({ redis: 'redis://a b' });
  await expect(refused).rejects.toThrow(CronledgerError);
  await expect(refused).rejects.toThrow('the Redis URL is not valid');
});
