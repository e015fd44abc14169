import assert from 'node:assert/strict';
import { Bus, readRedisSettings } from '@snug/bus';
import { createLogger } from '@snug/runtime';
import { concurrently, eventually, FETCH_TOOLS_TIMEOUT_MS, tool } from '../../support/index.ts';
import { PASSWORD, RedisServers, SENTINEL_PASSWORD, untilInStep } from './redis-servers.ts';

describe("the queues on a user's own Redis", function () {
  this.timeout(120_000);
  let servers: RedisServers;
  const buses: Bus[] = [];

  before(async function () {
    this.timeout(FETCH_TOOLS_TIMEOUT_MS);
    await tool('redis-server');
    servers = new RedisServers();
    await servers.issueCertificate();
  });
  after(async () => {
    await Promise.all(buses.map((bus) => bus.close()));
    await servers.stop();
  });

  function open(env: NodeJS.ProcessEnv): Bus {
    const redis = readRedisSettings({ REDIS_PASSWORD: PASSWORD, REDIS_CA_FILE: servers.caFile, ...env });
    const bus = new Bus({ redis, clusterId: Promise.resolve('test'), log: createLogger('test', 'silent') });
    buses.push(bus);
    return bus;
  }

  /** A producer and a worker, as in two processes. The result sends a key, and waits for its arrival. */
  function connectPair(env: NodeJS.ProcessEnv): (key: string) => Promise<void> {
    const [producer, consumer] = [open(env), open(env)];
    const received = new Set<string>();
    consumer.work('drift', 1, (key) => void received.add(key));
    return async (key) => {
      await eventually(async () => {
        assert.equal(await producer.queue('drift').add(key), true, producer.problem ?? 'the add failed');
        assert.ok(received.has(key), `${key} has not arrived`);
      });
      await eventually(() => producer.queue('drift').addLater(`${key}-timer`, 50));
      await eventually(() => received.has(`${key}-timer`));
    };
  }

  async function assertRefused(env: NodeJS.ProcessEnv, cause: RegExp): Promise<void> {
    const bus = open(env);
    await eventually(() => assert.match(bus.problem ?? '', cause));
    assert.doesNotMatch(bus.problem!, /mistaken|w\/rd/);
  }

  concurrently({
    async 'works over TLS, with a password'() {
      const { port } = await servers.single();
      await connectPair({ REDIS_URL: `rediss://127.0.0.1:${port}` })('shop/web');
    },

    async 'works in a numbered database, as a user who may touch only its own keys'() {
      const server = await servers.single('user snug on >a/b ~{snug-* +@all -@dangerous +info');
      await connectPair({ REDIS_URL: `rediss://snug:a%2Fb@127.0.0.1:${server.port}/3` })('shop/web');
      assert.deepEqual((await server.call('info', 'keyspace')).match(/^db\d+/gm), ['db3']);
    },

    async 'names a wrong password and an unknown authority, and never quotes a password'() {
      const REDIS_URL = `rediss://127.0.0.1:${(await servers.single()).port}`;
      await assertRefused({ REDIS_URL, REDIS_PASSWORD: 'mistaken' }, /WRONGPASS/);
      await assertRefused({ REDIS_URL, REDIS_PASSWORD: '' }, /NOAUTH/);
      await assertRefused({ REDIS_URL, REDIS_CA_FILE: '' }, /self-signed certificate/);
    },

    async 'follows Sentinel to the new master'() {
      const { master, replica, sentinel } = await servers.sentinel();
      const env = {
        REDIS_URL: `rediss+sentinel://127.0.0.1:${sentinel.port}/queues`,
        REDIS_SENTINEL_PASSWORD: SENTINEL_PASSWORD,
      };
      const deliver = connectPair(env);
      await deliver('shop/before');
      await assertRefused({ ...env, REDIS_SENTINEL_PASSWORD: 'mistaken' }, /WRONGPASS/);

      await master.child.kill();
      await deliver('shop/after');
      assert.equal((await replica.call('role'))[0], 'master');
    },

    async 'follows a Cluster to the member that takes its slot over'() {
      const members = await servers.cluster();
      const REDIS_URL = `rediss+cluster://${members.map(({ port }) => `127.0.0.1:${port}`).join(',')}`;
      const deliver = connectPair({ REDIS_URL });
      await deliver('shop/before');
      await assertRefused({ REDIS_URL, REDIS_PASSWORD: 'mistaken' }, /WRONGPASS/);

      const sizes = await Promise.all(members.map((member) => member.call('dbsize')));
      const [holder, ...otherHolders] = members.filter((_, index) => sizes[index] > 0);
      assert.equal(otherHolders.length, 0);
      const heir = members[3]!;
      await eventually(async () => heir.call('cluster', 'replicate', await holder!.call('cluster', 'myid')));
      await untilInStep(heir);
      await holder!.child.kill();
      await heir.call('cluster', 'failover', 'takeover');
      await deliver('shop/after');
    },
  });
});
