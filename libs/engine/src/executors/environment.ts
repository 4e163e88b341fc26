import { type CommandWork, quote, toIso } from '#core';
import type { Grant } from '#redis';

const WITHHELD = new Set(['REDIS_URL', 'CRONLEDGER_TOKEN']);

export interface Environment {
  variables: NodeJS.ProcessEnv;
  /** The values that came by `fromEnv`. */
  secrets: string[];
}

/** The worker's environment without its own credentials, then the command's `env`, then the run's. */
export function environmentFor(work: CommandWork, grant: Grant, redisUrl: string): Environment {
  const inherited = new Map(
    Object.entries(process.env).filter(
      ([name, value]) => !WITHHELD.has(name) && !value?.includes(redisUrl),
    ),
  );
  const variables = new Map(inherited);
  const secrets: string[] = [];
  for (const [name, given] of Object.entries(work.env ?? {})) {
    if (typeof given === 'string') {
      variables.set(name, given);
      continue;
    }
    const secret = inherited.get(given.fromEnv);
    if (secret === undefined) {
      const why = Object.hasOwn(process.env, given.fromEnv)
        ? "holds the worker's own credentials, which commands never get"
        : "is not set in the worker's environment";
      throw new Error(`env ${quote(name)} refers to ${quote(given.fromEnv)}, which ${why}`);
    }
    variables.set(name, secret);
    secrets.push(secret);
  }
  variables.set('CRONLEDGER_RUN_ID', grant.id);
  variables.set('CRONLEDGER_SCHEDULED_AT', toIso(grant.scheduledAt));
  variables.set('CRONLEDGER_ATTEMPT', String(grant.attempt));
  return { variables: Object.fromEntries(variables), secrets };
}
