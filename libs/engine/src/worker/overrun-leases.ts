import type { Grant, OverrunLease } from '#redis';

/** The slots that handlers keep in their groups after their attempts have ended; see group-overruns.lua. */
export class OverrunLeases {
  readonly #leases = new Map<string, OverrunLease>();

  constructor(private readonly onReturn?: () => void) {}

  /** For the next heartbeat. */
  get renewals(): OverrunLease[] {
    return [...this.#leases.values()];
  }

  /** Returns whether there is a slot to keep, which the attempt's report must then say. */
  add({ task, token, id: run, queue, group }: Grant, returned: Promise<unknown>): boolean {
    if (group === undefined) return false;
    const lease = { task, token, run, queue, group };
    this.#leases.set(idOf(lease), lease);
    void returned.then(() => {
      this.#leases.set(idOf(lease), { ...lease, returned: true });
      this.onReturn?.();
    });
    return true;
  }

  /** Takes the leases that a heartbeat has freed. */
  forget(freed: OverrunLease[]): void {
    for (const lease of freed) this.#leases.delete(idOf(lease));
  }
}

function idOf({ task, token }: OverrunLease): string {
  return `${token}:${task}`;
}
