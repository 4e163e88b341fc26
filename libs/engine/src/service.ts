/** A running producer or worker. */
export interface Service {
  readonly id: string;
  /** Whether its latest round of work with Redis succeeded. */
  readonly healthy: boolean;
  /** Resolves when it has stopped. A worker drains first. */
  stop(): Promise<void>;
}
