import { Cluster, Redis, type RedisOptions } from 'ioredis';
import type { Address } from './address.js';

export type Client = Redis | Cluster;

/** `failFast` sends a command once or refuses it. `retrying` lets it wait through an outage. */
export type OutagePolicy = 'failFast' | 'retrying';

const REPLY_WAIT_MS = 3000;

// BullMQ blocks for at most 10 s, so a connection that is silent for longer is half open.
const SILENCE_MS = 15_000;

const retryStrategy = (times: number): number => Math.min(times * 100, 1000);

const EITHER: RedisOptions = {
  connectTimeout: REPLY_WAIT_MS,
  disconnectTimeout: 0,
  // After a failover the old primary is a replica, and only a new connection finds the new one.
  reconnectOnError: (error) => error.message.includes('READONLY'),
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

export function createClient(
  { kind, path, nodes, primary, access }: Address,
  outagePolicy: OutagePolicy,
): Client {
  const options = { ...EITHER, ...OUTAGE_OPTIONS[outagePolicy], ...access };
  if (kind === 'cluster') {
    const common = { clusterRetryStrategy: retryStrategy, slotsRefreshInterval: 1000 };
    return new Cluster(
      nodes,
      outagePolicy === 'retrying'
        ? { ...common, redisOptions: options }
        : {
            ...common,
            // Without its offline queue, ioredis refuses commands for a node that is still connecting. So
            // it stays, and Connection sends nothing unless the cluster is ready.
            commandTimeoutIncludesOfflineQueue: true,
            redisOptions: { ...options, enableReadyCheck: false },
            // It would send a command again whose node went away, though it may have been run.
            retryDelayOnFailover: 0,
            retryDelayOnClusterDown: 0,
            // Connection tries again itself, so that nothing is sent after its caller has given up.
            retryDelayOnTryAgain: 0,
            maxRedirections: 2,
          },
    );
  }
  const where =
    kind === 'sentinel'
      ? {
          sentinels: nodes,
          name: primary,
          failoverDetector: true,
          sentinelRetryStrategy: retryStrategy,
          sentinelCommandTimeout: REPLY_WAIT_MS,
          enableTLSForSentinelMode: Boolean(access.tls),
          sentinelTLS: access.tls,
        }
      : (nodes[0] ?? { path });
  return new Redis({
    ...options,
    ...where,
    retryStrategy,
    enableOfflineQueue: outagePolicy === 'retrying',
  });
}
