import { createHash } from 'node:crypto';
import { z } from 'zod';
import { is, isHttpUrl, plural, quote, SECOND, toIso } from '#core';
import {
  type AlertTurn,
  type Partition,
  type Store,
  type StoredAlert,
  takeAlertTurn,
} from '#redis';
import type { Service } from '../service.js';
import { Loop } from '../support/loop.js';
import { newProcessId } from '../support/process-id.js';
import { overview } from './overview.js';
import { diagnose } from './diagnostics.js';

export interface AlertOptions {
  /** Where alerts are posted. It is neither stored nor logged. */
  webhook: string;
  /** How long a schedule must be overdue, or a worker missing. `15s` by default. */
  after?: string | number;
}

export const alertOptions = is.strict({
  webhook: is.text.refine(
    (url) => isHttpUrl(url) && !new URL(url).username,
    'expected an http:// or https:// URL without credentials',
  ),
  after: z.optional(is.duration),
});

const POLL_MS = SECOND;
const REQUEST_MS = 4 * SECOND;

// Longer than a request, so that two processes do not both send one alert.
const LEASE_MS = 10 * SECOND;

/** Posts alerts. Any number of processes may run one; Redis picks the sender and remembers what was told. */
export class Alerts implements Service {
  readonly id = newProcessId();
  readonly #loops: Loop[] = [];
  #fault: string | undefined;
  #checkedAt = -Infinity;

  constructor(
    private readonly store: Store,
    private readonly webhook: string,
    private readonly graceMs = 15 * SECOND,
  ) {}

  get healthy(): boolean {
    return this.#loops.every((loop) => loop.progressing);
  }

  get alive(): boolean {
    return this.#loops.every((loop) => loop.turning);
  }

  /** Resolves once Redis keeps alerts, so that no failure from then on is missed. */
  async start(): Promise<void> {
    for (const partition of this.store.partitions) {
      await this.#turn(partition, {});
      this.#loops.push(
        new Loop('sender of alerts', this.store.logger, () => this.#pass(partition)),
      );
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.#loops.map((loop) => loop.stop()));
    await Promise.allSettled(
      this.store.partitions.map((partition) => this.#turn(partition, { resign: true })),
    );
  }

  async #pass(partition: Partition): Promise<number> {
    let turn = await this.#turn(partition, {});
    if (
      turn.held &&
      partition === this.store.home &&
      performance.now() - this.#checkedAt >= POLL_MS
    ) {
      this.#checkedAt = performance.now();
      turn = await this.#turn(partition, {
        conditions: await this.#conditions(),
        graceMs: this.graceMs,
      });
    }
    if (turn.alert === undefined) return POLL_MS;
    if (!(await this.#post(JSON.parse(turn.alert) as StoredAlert))) return 2 * POLL_MS;
    await this.#turn(partition, { delivered: turn.alert });
    return 0;
  }

  async #conditions(): Promise<AlertTurn['conditions']> {
    const diagnostics = diagnose(await overview(this.store));
    const about = (...checks: string[]): string | undefined =>
      diagnostics
        .filter(({ check }) => checks.includes(check))
        .slice(0, 5)
        .map(({ message }) => message)
        .join('; ') || undefined;
    return { ScheduleOverdue: about('overdue'), NoWorker: about('workers', 'handlers', 'queues') };
  }

  /** Resolves to whether the alert is done with. The URL is a secret, so no message has it. */
  async #post(alert: StoredAlert): Promise<boolean> {
    const body = bodyOf(alert, this.store.prefix);
    const status = await fetch(this.webhook, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'idempotency-key': `${body.incident}-${alert.status}`,
      },
      body: JSON.stringify(body),
      redirect: 'manual',
      signal: AbortSignal.timeout(REQUEST_MS),
    }).then(
      async (response) => (await response.body?.cancel(), response.status),
      (error: unknown) =>
        (error as { cause?: { code?: string } }).cause?.code ?? (error as Error).name,
    );
    const accepted = typeof status === 'number' && status < 300;
    // The receiver refuses this very alert, which must not hold up the others.
    const refused = status === 400 || status === 413 || status === 422;
    const fault = accepted
      ? undefined
      : `the alert webhook answered ${status}; ${refused ? 'dropping that alert' : 'retrying'}`;
    if (fault && (refused || fault !== this.#fault)) this.store.logger.error({}, fault);
    this.#fault = fault;
    return accepted || refused;
  }

  #turn(
    partition: Partition,
    turn: Omit<AlertTurn, 'sender' | 'leaseMs'>,
  ): ReturnType<typeof takeAlertTurn> {
    return takeAlertTurn(partition, { sender: this.id, leaseMs: LEASE_MS, ...turn });
  }
}

function bodyOf(
  { status, at, incident }: StoredAlert,
  ledger: string,
): Record<string, unknown> & { incident: string } {
  const { kind, since } = incident;
  const {
    schedule = null,
    job = null,
    run = null,
    reason = null,
  } = kind === 'RunFailed' ? incident : {};
  const message = sentenceOf(status, incident);
  return {
    status,
    kind,
    incident: createHash('sha256')
      .update(JSON.stringify([ledger, kind, schedule ?? job, since]))
      .digest('hex')
      .slice(0, 16),
    ledger,
    schedule,
    job,
    run,
    reason,
    since: toIso(since),
    at: toIso(at),
    message,
    // For Slack and its like, which would take <!channel> in a name for a command.
    text: `[${ledger}] ${message}`
      .replaceAll('&', '&amp;')
      .replaceAll('<', '&lt;')
      .replaceAll('>', '&gt;'),
  };
}

function sentenceOf(status: StoredAlert['status'], incident: StoredAlert['incident']): string {
  if (incident.kind !== 'RunFailed')
    return status === 'firing' ? incident.message : `Resolved: ${incident.message}`;
  const { schedule, job, run, reason, count, endedBy } = incident;
  if (status === 'firing')
    return `${quote(schedule ?? job)} failed with ${reason}, in the run ${run}`;
  return `Resolved: ${quote(schedule ?? job)} ${endedBy ? 'has succeeded' : schedule === undefined ? 'has gone quiet' : 'was removed'} after ${plural(count, 'failed run')}`;
}
