import { Cluster, type ClusterOptions, Redis, type RedisOptions } from 'ioredis';
import type { Address, Node } from './address.js';

export type Client = Redis | Cluster;

/** `failFast` sends a command once or refuses it. `retrying` lets it wait through an outage. */
export type OutagePolicy = 'failFast' | 'retrying';

const REPLY_WAIT_MS = 3000;

// BullMQ blocks for at most 10 s, so a connection that is silent for longer is half open.
const SILENCE_MS = 15_000;

const REPLICA_RECONNECT_MS = { first: 500, longest: 5000 };

const retryStrategy = (times: number): number => Math.min(times * 100, 1000);

const EITHER: RedisOptions = {
  connectTimeout: REPLY_WAIT_MS,
  disconnectTimeout: 0,
  // It needs INFO, which a server may withhold. One that is still loading says so in its replies.
  enableReadyCheck: false,
};

const OUTAGE_OPTIONS: Record<OutagePolicy, RedisOptions> = {
  failFast: {
    commandTimeout: REPLY_WAIT_MS,
    socketTimeout: REPLY_WAIT_MS,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
  },
  retrying: { socketTimeout: SILENCE_MS, maxRetriesPerRequest: null },
};

const FAIL_FAST_CLUSTER: ClusterOptions = {
  // Without its offline queue, ioredis refuses commands for a node that is still connecting. So
  // it stays, and Connection sends nothing unless the cluster is ready.
  commandTimeoutIncludesOfflineQueue: true,
  // It would send a command again whose node went away, though it may have been run.
  retryDelayOnFailover: 0,
  retryDelayOnClusterDown: 0,
  // Connection tries again itself, so that nothing is sent after its caller has given up.
  retryDelayOnTryAgain: 0,
  maxRedirections: 2,
};

/** A `failFast` client waits to be told to connect. */
export function createClient(address: Address, outagePolicy: OutagePolicy): Client {
  const options = {
    ...EITHER,
    ...OUTAGE_OPTIONS[outagePolicy],
    ...address.access,
    reconnectOnError: leaveReplicas(),
  };
  const lazyConnect = outagePolicy === 'failFast';
  if (address.kind === 'cluster') {
    const cluster = new Cluster(seedsOf(address), {
      ...clusterOptions(address),
      ...(outagePolicy === 'failFast' && FAIL_FAST_CLUSTER),
      lazyConnect,
      redisOptions: options,
    });
    return withDuplicates(cluster, (each) => each.on('+node', catchFailedAsking));
  }
  const [node] = seedsOf(address);
  return new Redis({
    ...options,
    ...(address.kind === 'sentinel'
      ? sentinelOptions(address)
      : (node ?? { path: address.path, tls: address.tls?.options })),
    retryStrategy,
    lazyConnect,
    enableOfflineQueue: outagePolicy === 'retrying',
  });
}

/** Prepares a client and each duplicate of it. BullMQ blocks on a duplicate, which inherits no listener. */
export function withDuplicates(client: Client, prepare: (each: Client) => void): Client {
  const duplicate = client.duplicate.bind(client) as (...options: unknown[]) => Client;
  prepare(client);
  return Object.assign(client, {
    duplicate: (...options: unknown[]) => withDuplicates(duplicate(...options), prepare),
  });
}

/**
 * While a slot moves, ioredis sends ASKING and drops its promise. If that node failed, the rejection
 * would end the process. The command that follows it fails too, and tells its own caller.
 */
function catchFailedAsking(node: Redis): void {
  const asking = node.asking.bind(node);
  node.asking = (): Promise<'OK'> => asking().catch(() => 'OK');
}

function seedsOf({ nodes, tls }: Address): (Node & Pick<RedisOptions, 'tls'>)[] {
  return nodes.map((node) => ({ ...node, tls: tls?.optionsFor(node.host) }));
}

// In both of these, `natMap` is the one place where ioredis takes options for a node that it has found.

function clusterOptions({ tls }: Address): ClusterOptions {
  return {
    clusterRetryStrategy: retryStrategy,
    slotsRefreshInterval: 1000,
    // It would wait in silence for a cluster that is down, where a reply says why.
    enableReadyCheck: false,
    ...(tls && {
      natMap: (key) => ({ ...nodeAt(key), tls: tls.optionsFor(nodeAt(key).host) }),
    }),
  };
}

function sentinelOptions({ nodes, primary, tls }: Address): RedisOptions {
  return {
    sentinels: nodes,
    name: primary,
    failoverDetector: true,
    sentinelRetryStrategy: retryStrategy,
    sentinelCommandTimeout: REPLY_WAIT_MS,
    ...(tls && {
      enableTLSForSentinelMode: true,
      tls: tls.options,
      sentinelTLS: tls.options,
      natMap: (key) => ({ ...nodeAt(key), ...tls.serverNameOf(nodeAt(key).host) }),
    }),
  };
}

function nodeAt(hostAndPort: string): Node {
  const colon = hostAndPort.lastIndexOf(':');
  return { host: hostAndPort.slice(0, colon), port: Number(hostAndPort.slice(colon + 1)) };
}

/**
 * After a failover the old primary is a replica, and only a new connection finds the new one. If
 * that leads to a replica too, the address is probably wrong, so it is tried less and less often.
 */
function leaveReplicas(): (error: Error) => boolean {
  const { first, longest } = REPLICA_RECONNECT_MS;
  let [reconnectedAt, waitMs] = [-Infinity, 0];
  return ({ message }) => {
    const elapsedMs = performance.now() - reconnectedAt;
    if (!message.includes('READONLY') || elapsedMs < waitMs) return false;
    waitMs = elapsedMs > 2 * longest ? first : Math.min(2 * waitMs, longest);
    reconnectedAt = performance.now();
    return true;
  };
}
