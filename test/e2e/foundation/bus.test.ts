import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Bus, readRedisSettings } from '@snug/bus';
import { LocalRedis } from '@snug/lab/redis';
import { createLogger } from '@snug/runtime';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { startBalancer } from '../../chaos/balancer.ts';
import { eventually, freePort } from '../../support/index.ts';

describe('the queues', () => {
  let redis, bus, clusterId, seen;
  const opened = [];

  function open(id = clusterId, url = redis.url) {
    opened.push(
      new Bus({
        redis: readRedisSettings({ REDIS_URL: url }),
        clusterId: Promise.resolve(id),
        log: createLogger('test', 'silent'),
      }),
    );
    return opened.at(-1);
  }
  const isUp = (some = bus) => eventually(() => assert.equal(some.problem, undefined));
  const record = (key) => void seen.push(key);

  before(async () => (redis = await LocalRedis.start()));
  beforeEach(async () => {
    [clusterId, seen] = [randomUUID(), []];
    bus = open();
    await isUp();
  });
  afterEach(() => Promise.all(opened.splice(0).map((some) => some.close())));
  after(() => redis.stop());

  it('keeps one job a key, and runs the most urgent first', async () => {
    for (const [key, priority] of [
      ['calm', 9],
      ['calm', 9],
      ['starved', 1],
    ])
      await bus.queue('actions').add(key, priority);
    assert.equal((await bus.queue('actions').depth()).waiting, 2);
    bus.work('actions', 1, record);
    await eventually(() => assert.deepEqual(seen, ['starved', 'calm']));
  });

  it('runs a key again, afterwards, when it is added while it runs', async () => {
    bus.work('drift', 4, async (key) => {
      seen.push('start');
      if (seen.length === 1) for (const _ of [1, 2]) await bus.queue('drift').add(key);
      seen.push('end');
    });
    await bus.queue('drift').add('a/web');
    await eventually(() => assert.deepEqual(seen, ['start', 'end', 'start', 'end']));
  });

  it('lets no timer hold up an add, and keeps the newest timer', async () => {
    bus.work('drift', 1, record);
    await bus.queue('drift').addLater('a/web', 3_600_000);
    await bus.queue('drift').add('a/web');
    await eventually(() => seen.length === 1);
    await bus.queue('drift').addLater('a/web', 10);
    await eventually(() => seen.length === 2);
    assert.equal((await bus.queue('drift').depth()).timers, 0);
  });

  it('stops growing at 20,000 jobs while nothing works on them, and takes more once something does', async function () {
    this.timeout(60_000);
    const queue = bus.queue('receipts');
    const answers = [];
    for (let thousand = 0; thousand < 21; thousand++) {
      const adds = Array.from({ length: 1000 }, (_, index) => queue.add(`gone/${thousand}-${index}`));
      answers.push((await Promise.all(adds)).every(Boolean));
    }
    assert.deepEqual([answers.indexOf(false), (await queue.depth()).waiting], [20, 20_000]);
    assert.equal(await queue.add('a/web'), false);
    bus.work('receipts', 1, record);
    await eventually(() => queue.add('a/web'));
  });

  it('tries a failed job again, and drops a corrupt one alone', async () => {
    const connection = new Redis(redis.url);
    await new Queue('drift', { connection, prefix: `{snug-${clusterId}}` }).add('key', {
      key: { forged: true },
    });
    connection.disconnect();
    bus.work('drift', 1, (key) => assert.ok(seen.push(key) > 1));
    await bus.queue('drift').add('a/web');
    await eventually(() => assert.deepEqual(seen, ['a/web', 'a/web']));
  });

  it("loads no dump.rdb into the lab's Redis", async () => {
    const folder = mkdtempSync(join(tmpdir(), 'snug-redis-'));
    writeFileSync(join(folder, 'dump.rdb'), 'Redis would refuse to start on this');
    try {
      await assert.doesNotReject(async () => (await LocalRedis.start({ args: ['--dir', folder] })).stop());
    } finally {
      rmSync(folder, { recursive: true });
    }
  });

  it('keeps two clusters apart', async () => {
    const other = open(randomUUID());
    await isUp(other);
    await other.queue('drift').add('a/web');
    assert.deepEqual(
      [(await bus.queue('drift').depth()).waiting, (await other.queue('drift').depth()).waiting],
      [0, 1],
    );
  });

  it('follows a failover behind one address, though the demoted server keeps its connections', async () => {
    const [demoted, ended] = [await LocalRedis.start(), new AbortController()];
    const admin = new Redis(demoted.url);
    try {
      let primary = demoted;
      const some = open(
        clusterId,
        `redis://127.0.0.1:${await startBalancer(() => [primary.port], ended.signal)}`,
      );
      some.work('drift', 1, record);
      await eventually(() => some.queue('drift').add('before'));
      await eventually(() => seen.includes('before'));
      some.onRecovered(() => void some.queue('drift').add('refilled'));
      primary = redis;
      // Of nothing, since a real copy would be written to disk.
      await admin.replicaof('127.0.0.1', await freePort());
      await eventually(() => seen.includes('refilled'));
      await some.close();
    } finally {
      ended.abort();
      admin.disconnect();
      await demoted.stop();
    }
  });

  it('counts as down, and does not spin, while Redis refuses scripts', async () => {
    const admin = new Redis(redis.url);
    try {
      await admin.acl('SETUSER', 'plain', 'on', '>secret', '~*', '+@all', '-@scripting');
      const some = open(clusterId, redis.url.replace('//', '//plain:secret@'));
      await eventually(() => assert.match(some.problem ?? '', /NOPERM/));
      const count = async (name) =>
        Number(new RegExp(`${name}(\\d+)`).exec(await admin.info('everything'))[1]);
      const counts = async () => [
        await count('errorstat_NOPERM:count='),
        await count('total_connections_received:'),
      ];
      const [refusedBefore, connectedBefore] = await counts();
      some.work('drift', 1, record);
      await eventually(async () => (await counts())[1] > connectedBefore + 4);
      assert.ok((await counts())[0] - refusedBefore < 300, 'the worker asks without a pause');
      await admin.acl('SETUSER', 'plain', '+@scripting');
      await eventually(() => some.queue('drift').add('allowed'));
      await eventually(() => seen.includes('allowed'));
    } finally {
      admin.disconnect();
    }
  });

  for (const [fault, inflict] of Object.entries({
    async flushed() {
      const connection = new Redis(redis.url);
      await connection.flushall();
      connection.disconnect();
    },
    async frozen() {
      redis.signal('SIGSTOP');
      await eventually(() => assert.match(bus.problem ?? '', /Cannot use Redis/)).finally(() =>
        redis.signal('SIGCONT'),
      );
    },
    async killed() {
      await redis.stop();
      await eventually(() => assert.match(bus.problem ?? '', /Cannot use Redis.*REDIS_URL/));
      assert.equal(await bus.queue('drift').add('lost'), false);
      await redis.start();
    },
  })) {
    it(`asks to be refilled, and works on, after Redis was ${fault}`, async () => {
      bus.work('drift', 1, record);
      await bus.queue('drift').add('before');
      await eventually(() => seen.includes('before'));
      bus.onRecovered(() => void bus.queue('drift').add('refilled'));
      await inflict();
      await eventually(() => seen.includes('refilled'));
    });
  }
});
