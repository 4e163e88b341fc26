import { Module } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { onTestFinished } from 'vitest';
import { createTestLedger } from '../../testing/src/index.js';
import { CronledgerModule, Ledger } from '../src/index.js';

export function moduleOf(providers, options = {}, metadata = {}) {
  @Module({ imports: [CronledgerModule.forRoot(options)], providers, ...metadata })
  class App {}
  return App;
}

export async function testLedger(options) {
  const made = await createTestLedger({ now: '2027-01-01', ...options });
  onTestFinished(made.close);
  return made;
}

/** Starts a module on the test clock, as a user's test would. */
export async function startOnClock(module, { override = (builder) => builder, on } = {}) {
  const { ledger, clock } = on ?? (await testLedger());
  const builder = Test.createTestingModule({ imports: [module] });
  const app = await override(builder.overrideProvider(Ledger).useValue(ledger)).compile();
  await app.init();
  onTestFinished(() => app.close());

  /** Resolves to the run after its first attempt. */
  const run = async (job, payload, options = { backoffLimit: 0 }) => {
    const { id } = await ledger.enqueue(job, payload, options);
    await clock.advance(0);
    return ledger.runs.get(id);
  };
  return { app, ledger, clock, run };
}

export const errorOf = (run) => run.attemptHistory.at(-1).error;
