import { readFileSync } from 'node:fs';
import { Cluster, Redis, type RedisOptions } from 'ioredis';
import { DEFAULT_REDIS_URL, parseRedisUrl, type RedisAddress } from './redis-url.ts';

const COMMAND_TIMEOUT_MS = 3000;
// A worker blocks for 10 s at most, so a longer wait for any answer means that the server is gone.
const LONGEST_SILENCE_MS = 15_000;

export type RedisClient = Redis | Cluster;

export interface RedisSettings extends RedisAddress {
  sentinelPassword?: string;
  ca?: string;
}

export function readRedisSettings(env: NodeJS.ProcessEnv): RedisSettings {
  const address = parseRedisUrl(env.REDIS_URL || DEFAULT_REDIS_URL);
  return {
    ...address,
    password: address.password ?? (env.REDIS_PASSWORD || undefined),
    sentinelPassword: env.REDIS_SENTINEL_PASSWORD || undefined,
    ca: env.REDIS_CA_FILE ? readCaFile(env.REDIS_CA_FILE) : undefined,
  };
}

/** A producer's commands fail at once without Redis; a worker's wait for its return. */
export function connectRedis(settings: RedisSettings, use: 'producer' | 'worker'): RedisClient {
  const { topology, hosts, username, password, db } = settings;
  const tls = settings.usesTls ? { ca: settings.ca } : undefined;
  // The libraries' default grows to 20 s, which would keep work waiting after an outage.
  const retryStrategy = (attempt: number): number => Math.min(attempt * 200, 1000);
  const enableOfflineQueue = use === 'worker';
  const options = {
    username,
    password,
    tls,
    connectTimeout: COMMAND_TIMEOUT_MS,
    keepAlive: 10_000,
    socketTimeout: LONGEST_SILENCE_MS,
    maxRetriesPerRequest: use === 'worker' ? null : 0,
    commandTimeout: use === 'worker' ? undefined : COMMAND_TIMEOUT_MS,
  } satisfies RedisOptions;

  if (topology === 'cluster') {
    return new Cluster(hosts, {
      redisOptions: options,
      enableOfflineQueue,
      clusterRetryStrategy: retryStrategy,
      // A certificate names the host, not its address.
      dnsLookup: (host, done) => done(null, host),
    });
  }
  // After a managed failover the name leads to the new primary, but old connections still lead to the demoted one.
  // A refused worker asks again at once, and only the wait for a new connection slows it.
  const refusal = use === 'worker' ? /\b(?:READONLY|NOPERM|OOM|MISCONF)\b/ : /\bREADONLY\b/;
  const reconnectOnError = ({ message }: Error): boolean => refusal.test(message);
  const single = { ...options, db, enableOfflineQueue, retryStrategy, reconnectOnError };
  if (topology === 'single') return new Redis({ ...single, ...hosts[0] });
  return new Redis({
    ...single,
    sentinels: hosts,
    name: settings.master,
    sentinelPassword: settings.sentinelPassword,
    sentinelTLS: tls,
    enableTLSForSentinelMode: settings.usesTls,
    sentinelRetryStrategy: retryStrategy,
    failoverDetector: true,
  });
}

function readCaFile(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (cause) {
    throw new Error('Cannot read REDIS_CA_FILE', { cause });
  }
}
