import assert from 'node:assert/strict';
import { once } from 'node:events';
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  deployment,
  describeInOwnNetwork,
  eventually,
  node,
  run,
  tool,
  useCluster,
  vpa,
} from '../../support/index.ts';

// Here the usual ports are ours to take, and admission may listen on every interface.
describeInOwnNetwork('snug up', import.meta.url, function () {
  this.timeout(240_000);
  // The cluster must also come up when its API server is slower than the controller manager's patience of 10 s.
  const slow = mkdtempSync(join(tmpdir(), 'snug-slow-'));
  before(async () => {
    const script = `#!/bin/sh
      [ "$1" = --version ] || [ -e "${slow}/slept" ] || { touch "${slow}/slept"; sleep 11; }
      exec "${await tool('kube-apiserver')}" "$@"`;
    writeFileSync(join(slow, 'kube-apiserver'), script, { mode: 0o755 });
    process.env.PATH = `${slow}:${process.env.PATH}`;
  });
  after(() => rmSync(slow, { recursive: true }));

  const cluster = useCluster({ install: false, nodes: [node('fake'), node('metal', { real: true })] });
  const contextName = async () => (await cluster.kwok.kubectl(['config', 'current-context'])).trim();
  let up;

  /** The API server can leave its finalizer on a CRD that is deleted just after it was made. These hold no objects. */
  async function deleteCrdsThrough(kubeconfig) {
    await cluster.kwok.kubectl(['delete', 'crd', '--all', '--wait=false', `--kubeconfig=${kubeconfig}`]);
    await eventually(async () => {
      const left = await cluster.api.list('CustomResourceDefinition');
      for (const { metadata } of left)
        await cluster.api.patch('CustomResourceDefinition', metadata.name, {
          metadata: { finalizers: null },
        });
      return left.length === 0;
    });
  }

  it('leaves a cluster with a real node untouched', async () => {
    const { code, stderr } = await cluster.snug(['up']);
    assert.equal(code, 1);
    assert.match(stderr, /Node metal .* looks real.*--context=kwok-/);
    assert.deepEqual(await cluster.api.list('CustomResourceDefinition'), []);
  });

  it('prepares that cluster for compose in real time when it is named', async () => {
    const folder = join(cluster.kwok.folder, 'prepared');
    mkdirSync(folder);
    const prepare = ['up', `--prepare=${folder}`];
    assert.equal((await cluster.snug(prepare)).code, 1);
    assert.deepEqual(readdirSync(folder), []);

    const { stdout } = await cluster.snug([...prepare, `--context=${await contextName()}`]);
    assert.match(stdout, /in real time/);
    assert.equal(readFileSync(join(folder, 'time-scale'), 'utf8'), '1');
    await deleteCrdsThrough(join(folder, 'kubeconfig'));
    await cluster.api.delete('Node', 'metal');
  });

  it('prepares the cluster that kwokctl adds, while the current context is that of a stopped one', async () => {
    const folder = mkdtempSync(join(cluster.kwok.folder, 'prepared-'));
    const KUBECONFIG = join(cluster.kwok.folder, 'stopped');
    const stopped = {
      'current-context': 'stopped',
      contexts: [{ name: 'stopped', context: { cluster: 'stopped' } }],
      clusters: [{ name: 'stopped', cluster: { server: 'https://127.0.0.1:1' } }],
    };
    writeFileSync(KUBECONFIG, JSON.stringify(stopped));
    const preparing = cluster.spawn(['up', `--prepare=${folder}`], { KUBECONFIG });
    await preparing.waitForLine(/Nothing listens at .* context stopped.*docker-compose.desktop.yml/);
    copyFileSync(cluster.kubeconfig, KUBECONFIG);
    await eventually(() => assert.deepEqual(readdirSync(folder), ['kubeconfig', 'time-scale']));
    await deleteCrdsThrough(join(folder, 'kubeconfig'));
  });

  it('waits for a late kubeconfig, cluster and Redis, and steps round a port that is taken', async () => {
    await once(createServer().listen(8942, '127.0.0.1').unref(), 'listening');
    await Promise.all([cluster.kwok.stopApiServer(), cluster.redis.stop()]);
    const KUBECONFIG = join(cluster.kwok.folder, 'late');
    up = cluster.spawn(['up', '--dashboard=false'], { KUBECONFIG });

    await up.waitForLine(/no kubeconfig at .*late.*kwokctl create cluster/);
    copyFileSync(cluster.kubeconfig, KUBECONFIG);
    await up.waitForLine(/Nothing listens at .*kwokctl start cluster/);
    await cluster.kwok.startApiServer();
    await up.waitForLine(/WARN: .*Redis/);
    await cluster.redis.start();
    await up.waitForLine(/Snug is running/, 120_000);

    assert.notEqual((await up.waitForLine(/^ {2}recommender .*:(\d+)/))[1], '8942');
    assert.equal((await up.waitForLine(/^ {2}updater .*:(\d+)/))[1], '8943');
  });

  it('starts a process again when it dies, and sizes pods', async () => {
    await cluster.kwok.restartControllers();
    const ns = await cluster.namespace();
    await ns.create(deployment('web'));
    await ns.readyPods('web');
    const children = await run('ps', ['-o', 'pid=,args=', '--ppid', String(up.pid)]);
    process.kill(Number(/(\d+) .* --v8-pool-size=1 .*snug\.js admission/.exec(children)[1]), 'SIGKILL');
    await up.waitForLine(/snug admission ended \(SIGKILL\); starting it again/);

    await ns.create(vpa('web'));
    const sized = { cpu: '25m', memory: '250Mi' };
    await eventually(async () => assert.deepEqual(await ns.requests('web'), [sized, sized]), {
      timeoutMs: 120_000,
    });
    assert.equal((await up.stop(60_000)).code, 0);
  });

  it('gives up, with the cause, when a process cannot start', async () => {
    const { code, stdout, stderr } = await cluster.snug([
      'up',
      '--dashboard=false',
      '--updater-flag=--min-replicas=few',
    ]);
    assert.equal(code, 1);
    assert.match(stdout, /updater +Bad value for --min-replicas=few/);
    assert.match(stderr, /snug updater could not start/);
  });
});
