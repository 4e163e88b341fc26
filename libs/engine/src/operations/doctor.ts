import { z } from 'zod';
import { describeJob, is, kindOf, plural, SECOND } from '#core';
import {
  checkPlacement,
  evictionRisk,
  readSettings,
  type ServerSettings,
  type Store,
  type StoredSchedule,
} from '#redis';
import type { Caller } from '../caller.js';
import { needOf } from '../schedules/needs.js';
import { scanPages } from '../schedules/find.js';
import { damageFindings, repairLedger } from './damage.js';
import { type Overview, overview } from './overview.js';
import type { ProcessStatus } from './presence.js';
import {
  type Finding,
  describeMissingCapability,
  describePauses,
  nameSome,
  ok,
  problem,
  remedyFor,
  diagnose,
  warning,
} from './diagnostics.js';
import { rewindAll, stalledAmong } from './stalls.js';
import { upstreamFindings } from './upstream-findings.js';
import { waitFindings } from './wait-findings.js';
import { writeFindings } from './write-findings.js';

type Worker = Extract<ProcessStatus, { role: 'worker' }>;

/** The options of `doctor`. */
export interface DoctorOptions {
  /** First mend any damage to the ledger, and restart the schedules that a clock has stalled. */
  repair?: boolean;
}

const doctorOptions = is.strict({ repair: z.optional(is.flag) });

const MAX_SKEW_MS = 5 * SECOND;

/** Checks Redis, the processes and the schedules. Every check gives at least one finding. */
export async function doctor(
  store: Store,
  caller: Caller,
  options: DoctorOptions = {},
): Promise<Finding[]> {
  const { repair } = is.parse(doctorOptions, options);
  const repairs = repair ? await repairAll(store, caller) : [];
  const servers = await readSettings(store);
  const state = await overview(store);
  const ownSkewMs = Date.now() - Date.parse(state.now);
  const schedules = await allSchedules(store);
  const workers = state.processes.filter((one) => one.role === 'worker');
  // The overview has only those that a live process has found.
  const diagnostics = diagnose({ ...state, stalled: stalledAmong(schedules) }).map(
    ({ subjects: _, ...finding }) => finding,
  );
  const checks = (check: string, found: Finding[], fine: string): Finding[] => {
    const all = [...diagnostics.filter((one) => one.check === check), ...found];
    return all.length > 0 ? all : [ok(check, fine)];
  };
  const live = (role: string): string => {
    const own = state.processes.filter((one) => one.role === role);
    return [`${own.length} alive`, ...new Set(own.map(buildOf))].join('; ');
  };
  const findings = [
    ...repairs,
    ...servers.flatMap(serverFindings),
    ...(await writeFindings(store)),
    ...(state.full
      ? diagnostics.filter(({ check }) => check === 'memory')
      : servers.flatMap(memoryFindings)),
    ...(await damageFindings(store)),
    ...checks('clocks', skewed(state, ownSkewMs), `within ${MAX_SKEW_MS / SECOND} s of Redis's`),
    ...checks('producers', [], live('producer')),
    ...checks('workers', [], live('worker')),
    ...checks(
      'versions',
      mixedBuilds(state.processes),
      'all processes have the same release and zone data',
    ),
    ...checks('overdue', [], `none of ${plural(state.schedules, 'schedule')}`),
    ...checks('queues', state.queues.flatMap(describePauses), 'no queue or group is paused'),
    ...checks(
      'handlers',
      workers.length > 0 ? await unhandled(store, schedules) : [],
      workers.length > 0 ? 'all work has a worker' : 'no run is waiting for a worker',
    ),
    ...checks(
      'upstreams',
      await upstreamFindings(store, schedules, workers.length > 0),
      'every wait for an upstream can end',
    ),
    ...(await waitFindings(store)),
    ...checks(
      'deadlines',
      unbounded(schedules, workers),
      'no Forbid schedule can be blocked for ever',
    ),
  ];
  // A cluster's primaries mostly say the same.
  return [...new Map(findings.map((one) => [one.message + one.check, one])).values()];
}

/** Without their payloads, which may be large. */
async function allSchedules(store: Store): Promise<StoredSchedule[]> {
  const all: StoredSchedule[] = [];
  for await (const { schedules } of scanPages(store, {}))
    for (const schedule of schedules) {
      if ('payload' in schedule.definition) schedule.definition.payload = null;
      all.push(schedule);
    }
  return all;
}

async function repairAll(store: Store, caller: Caller): Promise<Finding[]> {
  // First, as reading the schedules is what finds a damaged definition.
  const schedules = await allSchedules(store);
  // To restart a schedule is to resume it.
  for (const { stalledUntil, definition } of schedules)
    if (stalledUntil) caller.check(kindOf(definition));
  const mended = await repairLedger(store);
  return [...mended, ...(await rewindAll(store, stalledAmong(schedules), caller.name))];
}

const buildOf = ({ version, node, zoneData }: ProcessStatus): string =>
  `cronledger ${version}, Node ${node}, zone data ${zoneData}`;

function serverFindings(settings: ServerSettings): Finding[] {
  const { version, appendOnly, appendFsync } = settings;
  if (version === undefined)
    return [
      warning(
        'redis',
        'the server does not answer INFO',
        'check by hand for version 6.2 or newer, "maxmemory-policy noeviction" and "appendonly yes"',
      ),
    ];
  const eviction = evictionRisk(settings);
  const old = version.localeCompare('6.2', 'en', { numeric: true }) < 0;
  return [
    old
      ? problem('redis', `version ${version} is too old`, 'upgrade to 6.2 or newer')
      : ok('redis', `version ${version}`),
    eviction ? problem('eviction', eviction.risk, eviction.fix) : ok('eviction', 'noeviction'),
    persistenceOf(appendOnly, appendFsync),
  ];
}

function memoryFindings({ memoryUsed = 0 }: ServerSettings): Finding[] {
  const message = `${Math.round(memoryUsed * 100)}% of maxmemory is used`;
  const fix = 'raise maxmemory, or lower the history limits';
  return memoryUsed > 0.9 ? [warning('memory', message, fix)] : [];
}

function persistenceOf(appendOnly: boolean | undefined, appendFsync: string | undefined): Finding {
  if (!appendOnly)
    return warning(
      'persistence',
      'there is no append-only file, so a restart of Redis loses the ledger or sets it back',
      'set "appendonly yes" and "appendfsync always"',
    );
  if (appendFsync !== undefined && appendFsync !== 'always')
    return warning(
      'persistence',
      `with "appendfsync ${appendFsync}", a crash of Redis's host can repeat the last runs`,
      'set "appendfsync always"',
    );
  return ok('persistence', `append-only file${appendFsync ? ', synced on every write' : ''}`);
}

function skewed({ processes }: Overview, ownSkewMs: number): Finding[] {
  return [{ id: 'this process', skewMs: ownSkewMs }, ...processes]
    .filter(({ skewMs }) => Math.abs(skewMs) > MAX_SKEW_MS)
    .map(({ id, skewMs }) =>
      problem(
        'clocks',
        `the clock of ${id} is ${Math.round(Math.abs(skewMs) / SECOND)} s ${skewMs > 0 ? 'ahead of' : 'behind'} Redis's`,
        "run NTP on both hosts; Redis's clock decides what is due",
      ),
    );
}

function mixedBuilds(processes: ProcessStatus[]): Finding[] {
  return (['version', 'zoneData'] as const).flatMap((field) => {
    const found = [...new Set(processes.map((one) => one[field]))];
    const [what, fix] =
      field === 'version'
        ? ['releases', 'finish the deploy']
        : [
            'zone data',
            'use one Node release everywhere, or a tick can move when the producer changes',
          ];
    return found.length > 1
      ? warning('versions', `processes differ in their ${what}: ${found.join(', ')}`, fix)
      : [];
  });
}

/** Found before any run has had to wait. */
async function unhandled(store: Store, all: StoredSchedule[]): Promise<Finding[]> {
  const schedules = all.filter(
    ({ definition, next, oneOff }) =>
      definition.suspend !== true && (oneOff ? !oneOff.state : next !== undefined),
  );
  const refusals = await checkPlacement(
    store.home,
    schedules.map(({ definition }) => needOf(definition)),
  );
  const byMissingCapability = new Map<string, { fix: string; first: { schedule: string }[] }>();
  for (const [index, { name, definition }] of schedules.entries()) {
    const refusal = refusals[index];
    if (!refusal) continue;
    const { reason } = refusal;
    const [needs, { queue }] = [describeJob(definition), needOf(definition)];
    const missing = describeMissingCapability(reason, needs, queue);
    if (!byMissingCapability.get(missing)?.first.push({ schedule: name }))
      byMissingCapability.set(missing, {
        fix: remedyFor(reason, needs),
        first: [{ schedule: name }],
      });
  }
  return [...byMissingCapability]
    .slice(0, 20)
    .map(([missing, { fix, first }]) =>
      problem('handlers', `${missing}, for ${nameSome({ count: first.length, first })}`, fix),
    );
}

function unbounded(schedules: StoredSchedule[], workers: Worker[]): Finding[] {
  const bounded = new Set(workers.flatMap(({ withDeadline }) => withDeadline));
  const first = schedules
    .filter(({ definition, next }) => {
      const {
        concurrencyPolicy = 'Forbid',
        activeDeadlineSeconds,
        attemptTimeoutSeconds,
      } = definition;
      const limited =
        (activeDeadlineSeconds ?? attemptTimeoutSeconds) !== undefined ||
        ('job' in definition && bounded.has(definition.job));
      return next !== undefined && ['Forbid', 'Skip'].includes(concurrencyPolicy) && !limited;
    })
    .map(({ name }) => ({ schedule: name }));
  if (first.length === 0) return [];
  return [
    warning(
      'deadlines',
      `one hung run would block ${nameSome({ count: first.length, first })} for ever`,
      'set "activeDeadlineSeconds" on the schedule or its job',
    ),
  ];
}
