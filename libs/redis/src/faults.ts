import { CronledgerError } from '#core';

interface Refusal {
  name: string;
  /** Redis 6.2 puts a script's error behind other words, so none is anchored to the start. */
  reply: RegExp;
  code: 'RedisUnavailable' | 'RedisRefused';
  /** Follows "Redis at HOST". */
  meaning: string;
}

const begins = (word: string): RegExp => new RegExp(`(?<=^|ERR |: |-)${word} .*`);

/** The replies that are about the server's state, and that every command of a kind gets until it changes. */
const REFUSALS = [
  {
    name: 'loading',
    reply: begins('LOADING'),
    code: 'RedisUnavailable',
    meaning: 'is still loading its data',
  },
  {
    name: 'replica',
    reply: begins('(?:READONLY|MASTERDOWN)'),
    code: 'RedisUnavailable',
    meaning: 'is a read-only replica; connect to its primary',
  },
  {
    name: 'too few replicas',
    reply: begins('NOREPLICAS'),
    code: 'RedisUnavailable',
    meaning: 'refuses writes until it has as many replicas as min-replicas-to-write asks',
  },
  {
    name: 'busy',
    reply: begins('BUSY'),
    code: 'RedisUnavailable',
    meaning: 'is blocked by a long script',
  },
  {
    name: 'cluster down',
    reply: begins('CLUSTERDOWN'),
    code: 'RedisUnavailable',
    meaning: 'is a cluster in which some slots have no primary',
  },
  {
    name: 'resharding',
    reply: begins('TRYAGAIN'),
    code: 'RedisUnavailable',
    meaning: "is moving the ledger's slot to another primary",
  },
  {
    name: 'full',
    reply: begins('OOM'),
    code: 'RedisRefused',
    meaning: 'is at maxmemory; new work is refused until workers drain it or memory is added',
  },
  {
    name: 'disk',
    reply: begins('MISCONF'),
    code: 'RedisRefused',
    meaning: 'refuses writes because it cannot save to its disk; see its log',
  },
  {
    name: 'permission',
    reply: /^NOPERM .*'cluster\b.*/,
    code: 'RedisRefused',
    meaning: 'does not let its user find the nodes of the cluster; allow "+cluster|slots"',
  },
  {
    name: 'permission',
    reply: /(?:^NOPERM|ACL failure in script|The user executing the script can't).*/,
    code: 'RedisRefused',
    meaning: 'denies its user a command or key; allow "~PREFIX:* +@all -@dangerous"',
  },
  {
    name: 'unknown command',
    reply: /(?:^ERR unknown command|Unknown (?:Redis )?command called from).*?(?=, with args|$)/,
    code: 'RedisRefused',
    meaning: 'lacks a command that cronledger needs; it is older than 6.2, or has it disabled',
  },
] as const satisfies Refusal[];

export type FaultKind = (typeof REFUSALS)[number]['name'] | 'unreachable';

/**
 * Redis cannot be used for now, whatever is asked. The connection logs each fault once, so a caller
 * that tries again need not. Users see it as the `CronledgerError` that it is.
 */
export class RedisFault extends CronledgerError {
  constructor(
    readonly kind: FaultKind,
    code: Refusal['code'],
    message: string,
  ) {
    super(code, message);
  }
}

export function isRedisFault(error: unknown): error is RedisFault {
  return error instanceof RedisFault;
}

export function unreachable(server: string, cause: string): RedisFault {
  const message = `cannot reach Redis at ${server} (${cause})`;
  return new RedisFault('unreachable', 'RedisUnavailable', message);
}

/** The fault that an error reply stands for, unless the reply is about its own command. */
export function refusalIn(server: string, text: string): RedisFault | undefined {
  for (const { name, reply, code, meaning } of REFUSALS) {
    const words = reply.exec(text)?.[0].replace(/ script: (?:[0-9a-f]{40}, )?on /, ' at ');
    if (words) return new RedisFault(name, code, `Redis at ${server} ${meaning} (${words})`);
  }
  return undefined;
}
