import type { BullMqJob, BullMqRepeat } from '#core';
import type { LuaList } from './lua-list.js';
import type { EncodedTemplate } from '../template.js';

export type SourceState = 'wait' | 'paused' | 'prioritized' | 'delayed';

/** See bullmq/source.lua. */
export interface SourceEntry {
  id: string;
  offset: number;
  score?: string;
}

export interface SourcePage {
  state: SourceState;
  after?: SourceEntry;
  count: number;
}

/** See bullmq/source-job.lua. */
export type SourceJob = BullMqJob & { digest: string };

export interface SourceOverview {
  /** By the source's clock. */
  now: number;
  meta: Record<string, string | undefined>;
  /** `held` are those of a batch that a move has taken and not yet released. */
  counts: Record<SourceState | 'active' | 'parents' | 'held', number>;
}

export interface HeldBatch {
  id: string;
  /** Tells this queue from any other of its name. */
  source: string;
  /** The ledger for which it was taken. */
  ledger?: string;
  /** JSON. */
  runs: string;
}

export interface TakeRequest extends SourcePage {
  id: string;
  ledger: string;
  jobs: Record<string, { digest: string; score?: string; run: string }>;
}

/** All but the last run on the server that has the BullMQ queue. */
export interface SourceScripts {
  'source-inspect': { input: object; output: SourceOverview | undefined };
  'source-read-jobs': {
    input: SourcePage & { idPrefix?: string };
    output: LuaList<{ entry: SourceEntry; job?: SourceJob }>;
  };
  'source-read-repeats': {
    input: { keys: string[] };
    output: { repeats: LuaList<BullMqRepeat>; read: number };
  };
  'source-take': { input: { take?: TakeRequest }; output: HeldBatch | undefined };
  'source-release': { input: { id: string }; output: undefined };
  'import-runs': {
    input: {
      source?: string;
      batch?: {
        id: string;
        after: string;
        runs: (Omit<EncodedTemplate, 'policy'> & { id: string; at?: number; isDue: boolean })[];
      };
    };
    output: { createdAt: string; last: string; opened: boolean };
  };
}
