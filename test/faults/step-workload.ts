// The runs that have steps, sleeps, messages and children during the faults.
import { PATIENT } from './workload.js';

const OPTIONS = { ...PATIENT, failedJobsHistoryLimit: 100_000 };
const OPEN_AT_ONCE = 5;
const MESSAGES = ['one', 'two'];

/** For the handlers' module. Gives a run's calls, which also write to the journal `steps`. */
export const JOURNALED = `
function journaled(run) {
  const { id, attempt } = run;
  const write = (what, step, more) => {
    const at = Number(process.hrtime.bigint() / 1000n) / 1000;
    appendFileSync('steps', JSON.stringify({ what, id, attempt, step, at, ...more }) + '\\n');
  };
  const saw = (step) => (value) => (write('saw', step, { value: value ?? null }), value);
  return {
    write,
    step: (name, work) =>
      run.step(name, async () => (write('call', name), await work(), { attempt })).then(saw(name)),
    sleep: (name, ms) => (write('sleep', name, { ms }), run.sleep(name, ms).then(saw(name))),
    receive: (as, timeout) => run.receive('note', { as, timeout }).then(saw(as)),
    children: (name, runs, options) => run.children(name, runs, options).then(saw(name)),
  };
}`;

/** For its default export. */
export const STEP_HANDLERS = `
  async flow(run) {
    const { id, attempt, signal, payload: { n, children, failFast } } = run;
    const own = journaled(run);
    const work = () => sleep(Math.random() * 200, undefined, { signal });
    appendFileSync('journal', \`start \${id} \${attempt}\\n\`);
    await own.step('first', work);
    if (n % 2 === 1 && attempt === 1) throw new Error('no luck');
    await own.sleep('nap', 500);
    await Promise.all([own.step('left', work), own.step('right', work)]);
    await own.receive('early');
    await own.receive('late');
    // The last is for a message that should not be there.
    await Promise.all([own.children('pieces', children, { failFast }), own.receive('extra', 200)]);
    await own.step('last', work);
    appendFileSync('journal', \`end \${id} \${attempt}\\n\`);
  },

  async piece(run) {
    const { id, attempt, parent, signal, payload: { place, doomed, endless } } = run;
    appendFileSync('journal', \`start \${id} \${attempt}\\n\`);
    journaled(run).write('child', undefined, { parent, place });
    await sleep(Math.random() * 100, undefined, { signal });
    if (doomed) throw new NonRetryableError('no use');
    if (endless) await run.receive('never');
    appendFileSync('journal', \`end \${id} \${attempt}\\n\`);
    return [parent, place, attempt];
  },`;

/**
 * Of each four, one has a child that fails, one is isolated, one fails fast and one is cancelled. The
 * last two have children that only a cancel can end. Groups and keys take children to other
 * partitions, and two of the keys come free soon, so that they cannot hide a repeated delivery.
 */
function flowOf(n) {
  const [hasFailure, isolated, failFast, cancelled] = [0, 1, 2, 3].map((kind) => n % 4 === kind);
  const groupOf = (place) => 'abcd'[(Math.floor(n / 4) + place) % 4];
  const children = [
    {},
    { group: groupOf(1) },
    { key: `piece${n}` },
    { group: groupOf(3), key: `brief${n}`, keyTtl: '1s' },
    { group: groupOf(4), debounce: { key: `piece${n}`, delay: 0 } },
  ].map((options, place) => {
    const doomed = (hasFailure || failFast) && place === n % 5;
    const endless = (failFast || cancelled) && (n + place) % 3 > 0;
    return { job: 'piece', payload: { place, doomed, endless }, ...OPTIONS, ...options };
  });
  return { n, isolated, failFast, cancelled, children };
}

/** An earlier cancel, which was never acknowledged, can arrive late. */
function unlessEnded(error) {
  if (error.code !== 'WrongState') throw error;
}

/** Keeps a few such runs open. Each call is repeated until it is acknowledged. */
export function stepWorkload(ledger) {
  const [open, sent, steps, cancelled] = [new Map(), new Map(), new Map(), new Map()];
  const list = (job, filter) => ledger.runs.list({ job, limit: 1_000_000, ...filter });

  async function begin() {
    const flow = flowOf(sent.size);
    // Cancelled runs have a short history, which no option lengthens.
    for (const job of flow.n % 20 === 19 ? ['flow', 'piece'] : [])
      for (const run of await list(job, { state: 'cancelled', limit: 200 }))
        cancelled.set(run.id, run);
    const isolation = flow.isolated ? 'process' : 'inline';
    const { id } = await ledger.enqueue('flow', flow, { ...OPTIONS, isolation, key: `${flow.n}` });
    open.set(id, flow);
    sent.set(id, []);
  }

  async function send(id) {
    const data = MESSAGES[sent.get(id).length];
    for (let times = 0; times < 2; times++) await ledger.runs.send(id, 'note', data, { key: data });
    sent.get(id).push(data);
  }

  /** One message comes before its `receive`, and one after. */
  async function moveOn(id, flow) {
    const { finishedAt } = await ledger.runs.get(id);
    steps.set(id, await ledger.runs.steps(id));
    const hasBegun = (name) => steps.get(id).some((step) => step.name === name);
    if (finishedAt) open.delete(id);
    else if (sent.get(id).length < (hasBegun('late') ? 2 : 1)) await send(id);
    else if (flow.cancelled && hasBegun('pieces')) await ledger.runs.cancel(id).catch(unlessEnded);
  }

  const moveAllOn = async () => {
    for (const [id, flow] of open) await moveOn(id, flow);
  };

  return {
    async topUp() {
      if (open.size < OPEN_AT_ONCE) await begin();
      await moveAllOn();
    },

    /** After the faults: gives the open runs what they wait for, and resolves to the ledger's side. */
    async evidence() {
      // The last may have been opened without an acknowledgement.
      if (await ledger.runs.byKey('flow', `${sent.size}`)) await begin();
      await moveAllOn();
      const runs = new Map(cancelled);
      for (const job of ['flow', 'piece']) for (const run of await list(job)) runs.set(run.id, run);
      for (const id of open.keys()) steps.set(id, await ledger.runs.steps(id));
      return { runs: [...runs.values()], steps, sent };
    },
  };
}
