import type { StepKind, Wait } from '#core';
import type { Lease } from './attempts.js';
import type { LuaList } from './lua-list.js';

/** See RunStep in model/steps.lua. */
export interface StoredStep {
  id: string;
  kind: StepKind;
  run: string;
  startedAt: number;
  finishedAt?: number;
  order?: number;
  /** JSON. */
  result?: string;
  wakeAt?: number;
  messages?: string[];
  message?: string;
  count?: number;
  pending?: number;
  failed?: number;
}

/** See model/children.lua. */
export interface ChildrenPlan {
  count: number;
  pending: number;
  failed: number;
  failFast: boolean;
  ids: string;
  entries: { outbox: string; runs: string }[];
}

export interface StepWrite extends Pick<StoredStep, 'id' | 'kind' | 'result' | 'messages'> {
  ms?: number;
  wait?: Wait;
  children?: ChildrenPlan;
}

export type StepRefusal = 'lost' | 'stopped' | 'limit' | 'full';

export type SendAnswer = 'sent' | 'repeated' | 'missing' | 'finished' | 'no-handler' | 'limit';

export interface StepSummary {
  /** How many steps the run has finished. */
  finished: number;
  /** The ids of the latest few of those, oldest first, unless it has very many. */
  latest: LuaList<string>;
  cancelledByParent?: true;
}

export interface StepScripts {
  'read-step-summary': { input: { id: string }; output: StepSummary };
  'read-parents': { input: { limit: number }; output: { count: number; first: LuaList<string> } };
  'store-steps': {
    input: { writes: (StepWrite & Lease)[] };
    output: (string | number | { refusal: StepRefusal })[];
  };
  'read-steps': {
    input: { id: string; cursor?: string };
    output: { steps: LuaList<string>; cursor?: string } | undefined;
  };
  'read-child-ids': {
    input: { id: string; step: string; count: number };
    output: LuaList<string>;
  };
  'read-children': {
    input: { id: string; step: string; from: number; count: number };
    output: (string | false)[];
  };
  send: { input: { id: string; name: string; data: string; key?: string }; output: SendAnswer };
}
