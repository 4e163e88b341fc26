// What runs during the faults. Every attempt writes to a journal that Redis knows nothing of.

export const HANDLERS = `
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export default {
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
