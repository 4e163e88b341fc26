// The handlers that bench/pipelines.js measures. Each tells `started` when it has got to its end,
// with the time at which it should have.
import { range } from './harness.js';

export const pipelineHandlers = (started) => ({
  async steps(run) {
    for (let n = 0; n < run.payload; n++) await run.step(`s${n}`, () => {});
    started(Date.now());
  },

  async parent(run) {
    const children = range(run.payload).map((n) => ({ job: 'child', payload: { n } }));
    const outcomes = await run.children('all', children);
    if (outcomes.every(({ result }, n) => result === n)) started(Date.now());
  },

  child: (run) => run.payload.n,

  async sleeper(run) {
    await run.sleep('until', new Date(run.payload.at));
    started(run.payload.at);
  },

  async receiver(run) {
    started((await run.receive('now')).data);
  },
});
