import { execFileSync } from 'node:child_process';
import { renameSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { moveSlot, slotInUse } from './reshard.js';
import { EDITS, SCHEDULES } from './workload.js';

/** The environment in which a program's wall clock is off. Its monotonic clock stays true. */
export function faked(settings) {
  const LD_PRELOAD = execFileSync(
    'faketime',
    ['-m', '-f', '+0', 'sh', '-c', 'printf %s "$LD_PRELOAD"'],
    { encoding: 'utf8' },
  );
  return { LD_PRELOAD, FAKETIME_DONT_FAKE_MONOTONIC: '1', DONT_FAKE_MONOTONIC: '1', ...settings };
}

/** Debian's Redis links jemalloc, which deadlocks in faketime's start-up unless libc comes first. */
export function fakedForRedis(file) {
  const env = faked({ FAKETIME_TIMESTAMP_FILE: file, FAKETIME_NO_CACHE: '1' });
  return { ...env, LD_PRELOAD: `${env.LD_PRELOAD} libc.so.6` };
}

export function setClock(file, seconds) {
  writeFileSync(`${file}.new`, `${seconds < 0 ? '' : '+'}${seconds}s`);
  renameSync(`${file}.new`, file);
}

async function freeze(target, ms) {
  target.signal('SIGSTOP');
  await sleep(ms);
  target.signal('SIGCONT');
}

/**
 * Each fault as [weight, what it strikes, how]. `on` is a process or server that no other fault is
 * busy with, and `chance` a seeded number from 0 to 1.
 */
export const OF_PROCESSES = {
  SIGKILL: [5, 'processes', (on) => on.restart()],
  'SIGKILL, and a clock ten minutes off': [
    3,
    'processes',
    (on, chance) => on.restart(faked({ FAKETIME: chance < 0.5 ? '+10m' : '-10m' })),
  ],
  SIGSTOP: [14, 'processes', (on, chance) => freeze(on, chance ** 2 * 5000)],
};

export const OF_OPERATORS = {
  edit: [
    15,
    'ledgers',
    (on, chance) =>
      on.schedules.apply({
        edited: { ...SCHEDULES.edited, cron: EDITS[Math.round(chance)], payload: chance },
      }),
  ],
  'pause or resume': [
    15,
    'ledgers',
    (on, chance) => (chance < 0.4 ? on.schedules.pause('paused') : on.schedules.resume('paused')),
  ],
  'SCRIPT FLUSH': [8, 'servers', (on) => on.admin.script('FLUSH')],
};

export const OF_CONNECTIONS = {
  'dropped connections': [20, 'proxies', (on) => on.drop()],
  'half-open connections': [2, 'proxies', (on) => on.halfOpen()],
  'lost replies': [4, 'proxies', (on, chance) => (on.deafen(), sleep(chance * 1000).then(on.drop))],
};

export const OF_SERVERS = {
  'Redis killed': [
    2,
    'servers',
    (on, chance) =>
      on
        .kill()
        .then(() => sleep(chance ** 4 * 10_000))
        .then(() => on.start()),
  ],
  'Redis frozen': [3, 'servers', (on, chance) => freeze(on, chance ** 2 * 4000)],
  maxmemory: [
    2,
    'servers',
    async ({ admin }, chance) => {
      await admin.config('SET', 'maxmemory', '1');
      await sleep(chance * 2000);
      await admin.config('SET', 'maxmemory', '0');
    },
  ],
};

export const FAILOVER = { failover: [4, 'topologies', (on) => on.failOver()] };

export const RESHARDING = {
  // Over more than a second, so that some tick falls due while the keys are on two masters.
  resharding: [
    6,
    'topologies',
    async ({ servers }, chance) => moveSlot(servers, await slotInUse(servers, chance), 1500),
  ],
};
