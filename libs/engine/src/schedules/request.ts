import type { DefinitionSet } from '#core';
import type { ReplicasVersion } from '#redis';
import type { Caller } from '../caller.js';
import type { Forecast } from './forecast.js';

export interface ApplyMode {
  /** Also remove what the same owner applied earlier and does not name now. */
  prune?: boolean;
  /** Take over what another owner holds. */
  adopt?: boolean;
  /** Report what would change, and change nothing. */
  dryRun?: boolean;
  /** An instant before which nothing fires. Later applies keep it. */
  startAt?: number;
}

/** Names, by what became of them. Calendars and windows are `calendar:<name>` and `window:<name>`. */
export interface Applied {
  /** The names that were new. */
  created: string[];
  /** The names that were edited. */
  updated: string[];
  /** The names that were left as they were. */
  unchanged: string[];
  /** The names that were pruned. */
  removed: string[];
  /** What only the store could tell. */
  notices?: string[];
  /** In a dry run, how the upcoming runs of each schedule would change. */
  forecast?: Forecast[];
}

export interface OwnedSet extends DefinitionSet {
  owner: string;
}

export interface Request extends ApplyMode {
  sets: OwnedSet[];
  /** Calendars and windows to remove, whoever owns them. */
  drop?: string[];
  /** Creates only what is missing, with no start runs and no one-off jobs. */
  restore?: boolean;
  /** A dry run that is only for its refusals. */
  checking?: boolean;
  /** If given, any other name that another owner holds is left to it, without a refusal. */
  insistOn?: Set<string>;
  /** Those that the owners have in any partition. */
  cutovers?: string[];
  /** If given, a schedule that another waits for is left out of the pruning, without a refusal. */
  replicas?: ReplicasVersion;
  caller?: Caller;
}
