// For the workers of both builds. Every attempt writes to a journal that Redis knows nothing of.
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const { BUILD } = process.env;

async function noted({ id, attempt, signal }, held = () => false) {
  const note = (what) => appendFileSync('journal', `${what} ${id} ${attempt} ${BUILD}\n`);
  note('start');
  await sleep(200 + Math.random() * 200, undefined, { signal });
  if (held()) note('held');
  while (held()) await sleep(20, undefined, { signal });
  note('end');
}

export default {
  note: (run) => noted(run),
  /** Lasts for as long as the test holds this build. */
  long: (run) => noted(run, () => existsSync(`hold-${BUILD}`)),
  /** Leaves a back-off, which the other build may have to see out. */
  flaky: (run) => (run.attempt === 1 ? Promise.reject(new Error('not yet')) : noted(run)),
};
