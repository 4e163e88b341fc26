/** A running producer or worker. */
export interface Service {
  /** Identifies it in logs and in `overview`. */
  readonly id: string;
  /** Whether its latest round of work with Redis succeeded. */
  readonly healthy: boolean;
  /** False if it is stuck in a way that only a restart will end. An outage of Redis is not that. */
  readonly alive: boolean;
  /** Resolves when it has stopped. A worker drains first. */
  stop(): Promise<void>;
}
