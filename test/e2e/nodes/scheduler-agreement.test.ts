import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { keyOf, podCondition } from '@snug/core/api';
import { findPlace, FitCheck } from '@snug/core/fit';
import { KubeClient } from '@snug/kube';
import { FitFeed } from '@snug/kube/fit';
import { createLogger } from '@snug/runtime';
import fc from 'fast-check';
import { Api, eventually, pod, useCluster } from '../../support/index.ts';
import { claim, nodesOf, podIn, volumesOf } from './random-worlds.ts';

const SEED = Number(process.env.SNUG_TEST_SEED ?? 1);
const WORLDS = Array.from({ length: 30 }, (_, index) => `w${index}`);
const ROUNDS = 18;
const FILTERS = [
  'Taints',
  'NodeSelector',
  'NodeAffinity',
  'Unschedulable',
  'HostPorts',
  'PodSlots',
  'Resources',
  'Volumes',
  'TopologySpread',
  'PodAffinity',
  'PodAntiAffinity',
];

function sample(arbitrary: fc.Arbitrary<any>, world: string, numRuns: number): any[] {
  const seed = SEED * 1000 + WORLDS.indexOf(world);
  return JSON.parse(JSON.stringify(fc.sample(arbitrary, { seed, numRuns, unbiased: true })));
}

describe('the fit model beside the real scheduler', function () {
  this.timeout(300_000);
  // Only the scheduler acts: nothing taints the nodes or binds the claims behind the test's back.
  const flags = {
    'kube-apiserver': { 'disable-admission-plugins': 'TaintNodesByCondition,ServiceAccount' },
    'kube-controller-manager': { controllers: 'serviceaccount-controller' },
  };
  const cluster = useCluster({ nodes: [], install: false, flags });
  const watching = new AbortController();
  setMaxListeners(0, watching.signal);
  let feed: FitFeed;
  after(() => watching.abort());

  async function build(world: string) {
    const namespace = (name: string, side: string) => ({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name, labels: { side } },
    });
    const volumes = volumesOf(world);
    await cluster.api.create(namespace(world, 'own'), namespace(`${world}-other`, 'other'), ...volumes);
    for (const node of sample(nodesOf(world), world, 1)[0]) {
      const drivers = [{ name: 'disks.example.com', nodeID: node.metadata.name, allocatable: { count: 1 } }];
      const metadata = { name: node.metadata.name };
      await cluster.api.create(node, {
        apiVersion: 'storage.k8s.io/v1',
        kind: 'CSINode',
        metadata,
        spec: { drivers },
      });
    }
    const allowedTopologies = [{ matchLabelExpressions: [{ key: `${world}/zone`, values: ['b'] }] }];
    const late = {
      provisioner: 'files.example.com',
      volumeBindingMode: 'WaitForFirstConsumer',
      allowedTopologies,
    };
    await cluster.api.create(
      { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', metadata: { name: world }, ...late },
      claim(world, 'late', { storageClassName: world }),
      claim(world, 'unbound', { storageClassName: 'none' }),
    );
    const own = new Api(cluster.api.connection, world);
    for (const { metadata, spec } of volumes) {
      const name = metadata.name.slice(world.length + 1);
      const bound = claim(world, name, { volumeName: metadata.name, accessModes: spec.accessModes });
      Object.assign(bound.metadata, { annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } });
      await own.create(bound);
      await own.patch('PersistentVolumeClaim', `${name}/status`, { status: { phase: 'Bound' } });
    }
  }

  /** The node that the scheduler chose, or null once it has found none. */
  function outcomeOf(probe: any): Promise<string | null> {
    const read = () => {
      const seen = feed.pods.get(keyOf(probe));
      const isLate = probe.spec.volumes?.[0].persistentVolumeClaim.claimName === 'late';
      // With nobody to make the volume, the scheduler's choice shows only on the claim.
      const lateClaim = isLate
        ? feed.snapshot.storage.claims.get(`${probe.metadata.namespace}/late`)
        : undefined;
      const nodeName =
        seen?.spec.nodeName ?? lateClaim?.metadata.annotations['volume.kubernetes.io/selected-node'];
      return (
        nodeName ?? (seen && podCondition(seen, 'PodScheduled')?.reason === 'Unschedulable' ? null : false)
      );
    };
    return eventually(read, { intervalMs: 50 });
  }

  before(async () => {
    await Promise.all(WORLDS.map(build));
    const kube = KubeClient.connect({ kubeconfig: cluster.kubeconfig });
    feed = new FitFeed({
      kube,
      log: createLogger('test', 'silent'),
      signal: watching.signal,
      ownNamespace: 'default',
    });
    await feed.synced();
    // Once it has placed a pod with a claim, the scheduler is up and has heard of the claims.
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'anywhere' } }];
    const first = pod('first', { requests: {}, podSpec: { volumes, tolerations: [{ operator: 'Exists' }] } });
    first.metadata.namespace = WORLDS.at(-1);
    await cluster.api.create(first);
    await eventually(() => Boolean(feed.pods.get(keyOf(first))?.spec.nodeName));
  });

  it(`gives the same answer for ${WORLDS.length * ROUNDS} random pods (seed ${SEED})`, async () => {
    const tally = { fits: 0, unfit: 0 };
    const decidingFilters = new Set<string>();
    const disagreements: object[] = [];

    // A pod that is placed stays, so each world fills up as it goes.
    const play = async (world: string) => {
      for (const [round, probe] of sample(podIn(world), world, ROUNDS).entries()) {
        probe.metadata.name = `probe-${round}`;
        if (round === ROUNDS - 1)
          probe.spec.volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'late' } }];
        const fit = findPlace(feed.snapshot, probe);
        const check = new FitCheck(feed.snapshot, probe);
        const hosts = [...feed.snapshot.hosts.values()].filter(({ name }) => name.startsWith(`${world}-`));
        const refusals = new Map(hosts.map((host) => [host.name, check.refusal(host)]));

        await cluster.api.create(probe);
        const nodeName = await outcomeOf(probe);
        const agrees = nodeName ? fit.kind === 'fits' && !refusals.get(nodeName) : fit.kind === 'unfit';
        if (!agrees) disagreements.push({ probe, nodeName, fit, refusals: [...refusals] });
        tally[nodeName ? 'fits' : 'unfit']++;
        if (nodeName) continue;
        for (const refusal of refusals.values()) decidingFilters.add(refusal?.filter);
        await cluster.api.connection.send(
          'DELETE',
          await cluster.api.path('Pod', probe.metadata.name, probe.metadata.namespace),
        );
      }
    };
    await Promise.all(WORLDS.map(play));

    assert.equal(disagreements.length, 0, JSON.stringify(disagreements.slice(0, 3)));
    assert.ok(tally.fits >= 150 && tally.unfit >= 150, `The cases are lopsided: ${JSON.stringify(tally)}`);
    assert.deepEqual(decidingFilters, new Set(FILTERS));
    console.log(`      ${tally.fits} placed and ${tally.unfit} left Pending`);
  });
});
