import { Redis } from 'ioredis';
import { eventually, type TestCluster } from '../support/index.ts';
import type { ChaosRole, Replicas } from './replicas.ts';

export interface Fault {
  /** The webhook may miss a pod meanwhile, which then starts at its old size and is rightly evicted again. */
  mayMissPods?: true;
  /** Resolves once the fault is felt, with what ends it. */
  inflict(cluster: TestCluster, replicas: Replicas): Promise<() => Promise<unknown>>;
}

function kill(role: ChaosRole): Fault['inflict'] {
  return async (_, replicas) => {
    await (await replicas.working(role)).kill();
    return () => replicas.replenish();
  };
}

async function updaterMissesRedis(replicas: Replicas): Promise<void> {
  await eventually(async () => (await (await replicas.working('updater')).metric('snug_redis_up')) === 0);
}

export const FAULTS: Record<string, Fault> = {
  'kill -9 the recommender': { inflict: kill('recommender') },
  'kill -9 the updater': { inflict: kill('updater') },
  'kill -9 admission': { inflict: kill('admission'), mayMissPods: true },
  'flush Redis': {
    async inflict({ redis }) {
      const client = new Redis(redis.url);
      await client.flushall();
      return () => client.quit();
    },
  },
  'freeze Redis': {
    async inflict({ redis }, replicas) {
      redis.signal('SIGSTOP');
      await updaterMissesRedis(replicas);
      return async () => redis.signal('SIGCONT');
    },
  },
  'kill Redis': {
    async inflict({ redis }, replicas) {
      await redis.stop();
      await updaterMissesRedis(replicas);
      return () => redis.start();
    },
  },
  'restart the API server': {
    mayMissPods: true,
    async inflict({ kwok }) {
      await kwok.stopApiServer();
      return () => kwok.startApiServer();
    },
  },
};
