import { expect, test } from 'vitest';
import { gate, untilAborted } from '../../../test/support/handlers.js';
import { createWorld } from '../../../test/support/world.js';

test.each([30, 0])(
  'with a grace period of %i s, a handler past its deadline is reported until it returns',
  async (terminationGracePeriodSeconds) => {
    const world = await createWorld();
    const { opened, open } = gate();
    await world.startWorker({ then: (run) => (run.payload ? opened : untilAborted(run)) });
    const limits = { activeDeadlineSeconds: 1, terminationGracePeriodSeconds };
    await world.ledger.enqueue('work', false, limits);
    const { id } = await world.ledger.enqueue('work', true, limits);
    const finding = async () =>
      (await world.ledger.doctor()).find(({ check }) => check === 'deadlines');
    const logged = (text) => world.logs.filter(({ message }) => message.includes(text));

    await expect.poll(finding).toMatchObject({
      level: 'problem',
      message: expect.stringContaining(`: work in ${id} (DeadlineExceeded)`),
      fix: expect.stringContaining('rootModule'),
    });
    expect(logged('still running')).toMatchObject([{ level: 'error', run: id, job: 'work' }]);

    open();
    await expect.poll(finding).toMatchObject({ level: 'ok' });
    expect(logged('has returned')).toMatchObject([{ run: id }]);
    expect((await world.ledger.runs.get(id)).reason).toBe('DeadlineExceeded');
  },
);
