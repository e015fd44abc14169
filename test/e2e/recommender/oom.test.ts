import assert from 'node:assert/strict';
import { formatTime } from '@snug/core/api';
import { amountOf, MIB } from '@snug/core/units';
import {
  concurrently,
  deployment,
  eventually,
  node,
  useCluster,
  vpa,
  workload,
} from '../../support/index.ts';
import { addressedTo, conditionBecomes, entries, IDLE, targetsBecome } from './status.ts';

const parseBytes = (text: string) => amountOf('memory', text)!;
const DAEMON_NODES = 20;
// Its pods have no usage at all: annotations do not count there, and there is no metrics API.
const UNMEASURED = { nodeSelector: { 'kubernetes.io/hostname': 'real' } };
const SIMULATED = { nodeSelector: { type: 'kwok' } };

/** What a kubelet reports when a container goes from running straight to a back-off. */
function kill(ns, pod) {
  const now = formatTime(Date.now());
  const terminated = {
    reason: 'OOMKilled',
    exitCode: 137,
    startedAt: new Date().toISOString(),
    finishedAt: now,
  };
  const status = { ...pod.status.containerStatuses[0], ready: false, lastState: { terminated } };
  const containerStatuses = [{ ...status, state: { waiting: { reason: 'CrashLoopBackOff' } } }];
  return ns.patch('Pod', `${pod.metadata.name}/status`, { status: { containerStatuses } });
}

function memoryBecomes(ns, target: string, lowerBound = target) {
  return eventually(async () => {
    const { app } = await entries(ns);
    assert.deepEqual([app?.target.memory, app?.lowerBound.memory], [target, lowerBound]);
  });
}

describe('OOM kills', function () {
  this.timeout(150_000);
  const sizeOf = (index: number) => (index === 0 ? 'large' : 'small');
  const kwokNodes = Array.from({ length: DAEMON_NODES }, (_, index) =>
    node(`node-${index}`, { labels: { size: sizeOf(index) } }),
  );
  const cluster = useCluster({ nodes: [...kwokNodes, node('real', { real: true })], kubelet: true });
  const sized = (memory: string, limit = memory) => ({
    requests: { cpu: '100m', memory },
    limits: { memory: limit },
  });
  const limitApplies = (ns, pod: string, memory: string) =>
    eventually(
      async () => (await ns.get('Pod', pod)).status.containerStatuses[0].resources?.limits.memory === memory,
    );
  async function resize(ns, pod: string, memory: string) {
    const containers = [{ name: 'app', resources: sized(memory) }];
    await ns.patch('Pod', `${pod}/resize`, { spec: { containers } }, 'strategic-merge');
    await limitApplies(ns, pod, memory);
  }
  async function calmPairAt(memory: string) {
    const ns = await cluster.namespace();
    await ns.create(
      deployment('web', { ...sized(memory), usage: { memory: '100Mi' }, podSpec: SIMULATED }),
      vpa('web'),
    );
    await targetsBecome(ns, { app: { cpu: '25m', memory: '126805489' } });
    const [pod, sibling] = (await ns.readyPods('web', 2)).map(({ metadata }) => metadata.name);
    await limitApplies(ns, pod, memory);
    return { ns, pod, sibling };
  }

  before(async () => {
    const forgetful = [
      '--memory-aggregation-interval=2s',
      '--memory-histogram-decay-half-life=1s',
      '--recommender-interval=500ms',
    ];
    await Promise.all([
      cluster.start('recommender', [
        '--pod-recommendation-min-memory-mb=16',
        '--feature-gates=PerVPAConfig=true',
      ]),
      cluster.start('recommender', ['--recommender-name=forgetful', ...forgetful]),
    ]);
  });

  concurrently({
    async 'a kill at start, with no metrics, raises memory from the limit and recommends no CPU'() {
      const ns = await cluster.namespace();
      await ns.create(deployment('web', { ...sized('20Mi', '1000Mi'), podSpec: UNMEASURED }), vpa('web'));
      await conditionBecomes(ns, 'UsageUnavailable', 'NoMetricsApi');
      await conditionBecomes(ns, 'RecommendationProvided', 'NoUsageYet');
      await kill(ns, (await ns.readyPods('web'))[0]);
      await targetsBecome(ns, { app: { memory: '1200Mi' } });
      await memoryBecomes(ns, '1200Mi');
      assert.match(
        (await conditionBecomes(ns, 'OutOfMemory', 'RaisedAfterOOM')).message,
        /OOM kill at 1000Mi/,
      );
    },

    async "a policy's own bump applies, also to a kill from before the VPA"() {
      const ns = await cluster.namespace();
      await ns.create(deployment('web', { ...sized('20Mi', '1Gi'), podSpec: UNMEASURED }));
      await kill(ns, (await ns.readyPods('web'))[0]);
      await ns.create(vpa('web', { containerPolicies: [{ containerName: '*', oomBumpUpRatio: 3 }] }));
      await memoryBecomes(ns, '3Gi');
    },

    async 'one daemon pod of twenty lifts the lower bound, and its node group alone'() {
      const ns = await cluster.namespace();
      const annotations = { 'snug.vpa/size-by-node-label': 'size' };
      await ns.create(
        workload('DaemonSet', 'web', { ...sized('200Mi'), usage: { memory: '100Mi' }, podSpec: SIMULATED }),
      );
      const pods = await ns.readyPods('web', DAEMON_NODES);
      await ns.create(vpa('web', { target: { kind: 'DaemonSet' }, annotations }));
      await targetsBecome(ns, { app: { cpu: '25m', memory: '126805489' } });
      await ns.setUsage(pods.find(({ spec }) => spec.nodeName === 'node-0').metadata.name, {
        memory: '600Mi',
      });
      await eventually(async () =>
        assert.ok(parseBytes((await entries(ns)).app.lowerBound.memory) >= 300 * MIB),
      );

      const { label, groups } = (await ns.get('VPA', 'web')).status.nodeGroups;
      const [large, small] = groups.map(({ containerRecommendations: [{ target }] }) =>
        parseBytes(target.memory),
      );
      assert.deepEqual(
        [label, groups.map(({ value }) => value), small],
        ['size', ['large', 'small'], 126805489],
      );
      assert.ok(large > 600 * MIB);
    },

    async 'a shrink that ends in a kill is undone'() {
      const { ns, pod } = await calmPairAt('2Gi');
      await resize(ns, pod, '128Mi');
      await ns.setUsage(pod, { memory: '130Mi' });
      await memoryBecomes(ns, '2Gi');
      await conditionBecomes(ns, 'OutOfMemory', 'ShrinkUndone');
    },

    async 'a return to the size of the other pods is no shrink'() {
      const { ns, pod, sibling } = await calmPairAt('500Mi');
      for (const memory of ['2Gi', '500Mi']) await resize(ns, pod, memory);
      await ns.setUsage(sibling, { memory: '501Mi' });
      await conditionBecomes(ns, 'OutOfMemory', 'RaisedAfterOOM');
    },

    async 'says so when maxAllowed causes the kills'() {
      const ns = await cluster.namespace();
      const containerPolicies = [{ containerName: '*', maxAllowed: { memory: '200Mi' } }];
      await ns.create(
        deployment('web', { ...sized('200Mi'), usage: { memory: '250Mi' }, podSpec: SIMULATED }),
        vpa('web', { containerPolicies }),
      );
      const { message } = await conditionBecomes(ns, 'OutOfMemory', 'MaxAllowedCausesOOM');
      assert.match(message, /maxAllowed holds its memory request at 200Mi/);
      await memoryBecomes(ns, '200Mi');
    },

    async 'the evidence expires'() {
      const ns = await cluster.namespace();
      await ns.create(
        deployment('web', { ...sized('1000Mi'), replicas: 1, podSpec: SIMULATED }),
        vpa('web', addressedTo('forgetful')),
      );
      const [{ metadata }] = await ns.readyPods('web', 1);
      await ns.setUsage(metadata.name, { memory: '1001Mi' });
      await conditionBecomes(ns, 'OutOfMemory', 'RaisedAfterOOM');
      await ns.setUsage(metadata.name, { memory: '1Mi' });
      await conditionBecomes(ns, 'OutOfMemory', undefined);
      await targetsBecome(ns, { app: IDLE });
    },

    async "the kubelet's eviction for memory counts, even when the pod has gone"() {
      const ns = await cluster.namespace();
      await ns.create(deployment('web', { replicas: 1, podSpec: UNMEASURED }), vpa('web'));
      await conditionBecomes(ns, 'RecommendationProvided', 'NoUsageYet');
      const [
        {
          metadata: { name, uid },
        },
      ] = await ns.readyPods('web', 1);
      await ns.delete('Pod', name);
      await eventually(async () => (await ns.list('Pod')).every((pod) => pod.metadata.uid !== uid));
      const annotations = {
        offending_containers: 'stranger,app',
        offending_containers_usage: '9Gi,1000Mi',
        starved_resource: 'memory',
      };
      const involvedObject = { kind: 'Pod', namespace: ns.name, name, uid };
      await ns.create({
        apiVersion: 'v1',
        kind: 'Event',
        metadata: { name: 'evicted', annotations },
        reason: 'Evicted',
        involvedObject,
      });
      await eventually(async () => assert.equal((await entries(ns)).app.lowerBound.memory, '1200Mi'));
      assert.deepEqual(Object.keys(await entries(ns)), ['app']);
    },
  });
});
