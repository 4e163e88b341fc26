// What runs during the faults. Every attempt writes to a journal that Redis knows nothing of.

export const HANDLERS = `
import { appendFileSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { NonRetryableError } from 'cronledger';

const BEAT_MS = 25;
const PROBE_BEATS = 1200;

// Says again and again that the attempt is at work, as one that is killed writes no end. The time
// is the machine's monotonic one, which all processes share and no fault changes.
async function work(file, { id, attempt, group, payload, signal }, isDone) {
  const write = (what) => {
    const at = Number(process.hrtime.bigint() / 1000n) / 1000;
    appendFileSync(file, JSON.stringify({ what, id, attempt, group, n: payload.n, at }) + '\\n');
  };
  appendFileSync('journal', \`start \${id} \${attempt}\\n\`);
  write('start');
  for (let beat = 0; !isDone(beat); beat++) {
    await sleep(BEAT_MS, undefined, { signal });
    write('beat');
  }
  write('end');
  appendFileSync('journal', \`end \${id} \${attempt}\\n\`);
}

export default {
  async tenant(run) {
    const { failsOnce, doomed } = run.payload;
    const beats = Math.random() * (run.group === 'limited' ? 30 : 8);
    await work('groups', run, (beat) => beat > beats);
    if (failsOnce && run.attempt === 1) throw new Error('no luck');
    if (doomed) throw new NonRetryableError('no use');
  },

  async probe(run) {
    const read = () => readFileSync('probes', 'utf8').split('\\n').slice(0, -1);
    const before = read().length;
    const company = () => read().slice(before).map(JSON.parse).filter(({ group }) => group === run.group);
    const met = () => new Set(company().map(({ id }) => id)).size === run.payload.slots;
    await work('probes', run, (beat) => met() || beat > PROBE_BEATS);
  },

  async note({ id, attempt, signal }) {
    appendFileSync('journal', \`start \${id} \${attempt}\\n\`);
    await sleep(Math.random() * 200, undefined, { signal });
    appendFileSync('journal', \`end \${id} \${attempt}\\n\`);
  },
};`;

// The kernel gives up the lock only when every process of the attempt is gone, so it alone can say
// whether two overlapped.
const locked = (name, seconds) => `
  note() { echo "$1 $CRONLEDGER_RUN_ID $CRONLEDGER_ATTEMPT" >> journal; }
  exec 9> ${name}.lock; flock -n 9 || note overlap
  note start; sleep ${seconds}; note end`;

export const PATIENT = {
  backoffLimit: 1000,
  backoff: { seconds: 0.1, maxSeconds: 0.1 },
  successfulJobsHistoryLimit: 100_000,
};

const common = { ...PATIENT, cron: '* * * * * *', terminationGracePeriodSeconds: 1 };

export const SCHEDULES = {
  catchUpAll: { ...common, job: 'note', catchUp: 'all', concurrencyPolicy: 'Allow' },
  latest: { ...common, job: 'note' },
  jittered: { ...common, job: 'note', jitterSeconds: 3, concurrencyPolicy: 'Allow' },
  paused: { ...common, job: 'note', concurrencyPolicy: 'Allow' },
  edited: { ...common, job: 'note', catchUp: 'all', concurrencyPolicy: 'Allow' },
  forbid: { ...common, command: locked('forbid', 1.3) },
  skip: { ...common, command: locked('skip', 1.3), concurrencyPolicy: 'Skip' },
  replace: { ...common, command: locked('replace', 1.3), concurrencyPolicy: 'Replace' },
  deadline: {
    ...common,
    command: locked('deadline', 600),
    activeDeadlineSeconds: 1,
    failedJobsHistoryLimit: 100_000,
  },
};

/** The rules that `edited` goes between. */
export const EDITS = ['* * * * * *', '*/2 * * * * *'];

/** Whether a second is a tick whichever rule is in force. */
export const isSureTick = (name, second) => name !== 'edited' || second % 2 === 0;

export const alwaysFails = (id) => id.startsWith('deadline-');
