import type { StoreFlags } from '#runtime';

export interface ImportFlags extends StoreFlags {
  from?: string;
  fromPrefix: string;
  queue?: string;
  job: string;
  tz?: string;
  strict?: boolean;
  move?: boolean;
  dryRun?: boolean;
}
