import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import {
  Api,
  concurrently,
  deployment,
  eventually,
  node,
  useCluster,
  vpa,
  workload,
} from '../../support/index.ts';
import {
  configMap,
  eventAbout,
  kwokMaps,
  moreScans,
  nodeNames,
  poolNode,
  QUICK_SCANS,
  replicasApart,
} from './fixtures.ts';

describe('snug nodes grows kwok groups', function () {
  this.timeout(180_000);
  const cluster = useCluster({ nodes: [node('node-000000', { cpu: '32', memory: '256Gi', pods: 110 })] });

  async function startWith(name: string, templates: string, options = {}, flags = QUICK_SCANS) {
    const { maps, env } = kwokMaps(name, templates, options);
    await cluster.api.create(...maps);
    return cluster.start('nodes', ['--cloud-provider=kwok', ...flags], { env });
  }

  const inPool = (pool: string, replicas: number, cpu: string) =>
    deployment('web', { replicas, requests: { cpu }, podSpec: { nodeSelector: { pool } } });

  it('adds one node for a replica with anti-affinity, from one exported Node and with default flags', async () => {
    const exported = await cluster.kwok.kubectl(['get', 'node', 'node-000000', '--output=yaml']);
    const ns = await cluster.namespace();
    await ns.create(replicasApart());
    const scaler = await startWith('kwok-provider-config', exported, { key: 'type' }, []);

    const pods = await ns.readyPods('web');
    const [added, ...others] = (await cluster.api.list('Node')).filter(
      (each) => each.metadata.name !== 'node-000000',
    );
    assert.deepEqual(others, []);
    assert.equal(added.metadata.labels['kubernetes.io/hostname'], added.metadata.name);
    assert.equal(added.status.addresses.find(({ type }) => type === 'InternalIP').address, '127.0.0.1');
    assert.deepEqual(
      new Set(pods.map(({ spec }) => spec.nodeName)),
      new Set([added.metadata.name, 'node-000000']),
    );
    await eventAbout(ns, 'web', 'TriggeredScaleUp', /Group kwok grows from 1 to 2 nodes/);

    // A pod that no node could hold brings the next scan forward.
    await ns.create(deployment('huge', { replicas: 1, requests: { cpu: '33' } }));
    await eventAbout(ns, 'huge', 'NotTriggerScaleUp', /group kwok: too little free cpu \(Resources\)/);
    assert.equal(await scaler.metric('snug_nodes_added_total'), 1);
    assert.equal((await scaler.stop()).code, 0);
    await ns.delete('Deployment', 'huge');
  });

  describe('with one process for each case', () => {
    concurrently({
      async 'names the taint that the provider adds, and adds no node'() {
        const ns = await cluster.namespace();
        await ns.create(inPool('tainted', 1, '1'));
        const scaler = await startWith('tainted', stringify(poolNode('t', 'tainted')), { skipTaint: false });
        await eventAbout(
          ns,
          'web',
          'NotTriggerScaleUp',
          /untolerated taint kwok-provider=true:NoSchedule \(Taints\)/,
        );
        assert.deepEqual(await nodeNames(cluster, 'pool=tainted'), []);
        await scaler.stop();
      },

      async 'names a template that lacks the grouping key, and takes the correction without a restart'() {
        const ns = await cluster.namespace();
        await ns.create(inPool('late', 1, '1'));
        const template = poolNode('plain', 'late');
        const scaler = await startWith('unkeyed', stringify(template), { key: 'kwok-nodegroup' });
        await eventAbout(
          ns,
          'web',
          'NotTriggerScaleUp',
          /Template plain is not used: it lacks the label kwok-nodegroup/,
        );

        template.metadata.labels['kwok-nodegroup'] = 'Big_Pool';
        const data = { templates: stringify(template) };
        await new Api(cluster.api.connection, 'kube-system').patch('ConfigMap', 'unkeyed-templates', {
          data,
        });
        const [pod] = await ns.readyPods('web', 1);
        assert.match(pod.spec.nodeName, /^big-pool-\w{5}$/);
        await scaler.stop();
      },

      async 'counts a DaemonSet from zero, and stops at the maximum size'() {
        const ns = await cluster.namespace();
        const agent = workload('DaemonSet', 'agent', {
          requests: { cpu: '1500m' },
          podSpec: { nodeSelector: { pool: 'capped' } },
        });
        await ns.create(agent, inPool('capped', 4, '1500m'));
        await eventually(async () => (await ns.events('FailedScheduling')).length >= 4);
        const scaler = await startWith('capped', stringify(poolNode('c', 'capped', { max: 3 })));
        await eventAbout(ns, 'web', 'TriggeredScaleUp', /from 0 to 3 nodes/);
        await eventAbout(ns, 'web', 'NotTriggerScaleUp', /group capped: at its maximum size of 3/);
        assert.equal((await nodeNames(cluster, 'pool=capped')).length, 3);
        await scaler.stop();
      },

      async 'counts a DaemonSet at the size that its VPA gives'() {
        const ns = await cluster.namespace();
        const agent = workload('DaemonSet', 'agent', { podSpec: { nodeSelector: { pool: 'sized' } } });
        await ns.create(agent, vpa('agent', { target: { kind: 'DaemonSet' } }));
        await ns.recommend('agent', { target: { cpu: '1' } });
        const scaler = await startWith('sized', stringify(poolNode('s', 'sized')));
        await moreScans(scaler);
        await ns.create(inPool('sized', 1, '3500m'));
        await eventAbout(ns, 'web', 'NotTriggerScaleUp', /group sized: too little free cpu/);
        assert.deepEqual(await nodeNames(cluster, 'pool=sized'), []);
        await scaler.stop();
      },

      async 'counts a DaemonSet without its startup boost'() {
        const ns = await cluster.namespace();
        const agent = workload('DaemonSet', 'agent', { podSpec: { nodeSelector: { pool: 'boosted' } } });
        const spec = { startupBoost: { cpu: { type: 'Factor', factor: 3 } } };
        await ns.create(agent, vpa('agent', { target: { kind: 'DaemonSet' }, spec }));
        await ns.recommend('agent', { target: { cpu: '500m' } });
        const flags = [...QUICK_SCANS, '--feature-gates=CPUStartupBoost=true'];
        const scaler = await startWith('boosted', stringify(poolNode('b', 'boosted')), {}, flags);
        await moreScans(scaler);
        await ns.create(inPool('boosted', 1, '3'));
        await eventAbout(ns, 'web', 'TriggeredScaleUp', /from 0 to 1 node/);
        await scaler.stop();
      },

      async 'only says what it would do in a dry run'() {
        const ns = await cluster.namespace();
        await ns.create(inPool('dry', 1, '1'), poolNode('dry-idle', 'idle'));
        const templates = stringify([poolNode('d', 'dry'), poolNode('i', 'idle')]);
        const flags = [
          ...QUICK_SCANS,
          '--dry-run',
          '--scale-down-unneeded-time=0s',
          '--scale-down-delay-type-local',
        ];
        const scaler = await startWith('dry', templates, {}, flags);
        await scaler.waitForLine(/"group":"dry","from":0,"to":1.*Would grow a node group/);
        await scaler.waitForLine(/"node":"dry-idle".*Would remove a node/);
        await moreScans(scaler);
        assert.deepEqual(await nodeNames(cluster, 'pool=dry'), []);
        assert.equal((await cluster.api.get('Node', 'dry-idle')).spec.taints, undefined);
        assert.deepEqual(await ns.events('TriggeredScaleUp'), []);
        await scaler.stop();
      },
    });
  });

  it('stands down while another node autoscaler is active, and takes over when it stops', async () => {
    const ns = await cluster.namespace();
    const renewTime = new Date().toISOString().replace('Z', '000Z');
    const spec = { holderIdentity: 'other', leaseDurationSeconds: 600, renewTime };
    await ns.create({
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { name: 'cluster-autoscaler' },
      spec,
    });
    await ns.create(inPool('contested', 1, '1'));
    const scaler = await startWith('contested', stringify(poolNode('c', 'contested')));
    await eventAbout(ns, 'web', 'OtherAutoscalerActive', /holds the Lease test-\d+\/cluster-autoscaler/);

    const status = configMap('cluster-autoscaler-status', {});
    const goTime = new Date().toISOString().replace('T', ' ').replace('Z', '123456 +0000 UTC');
    Object.assign(status.metadata, {
      namespace: ns.name,
      annotations: { 'cluster-autoscaler.kubernetes.io/last-updated': goTime },
    });
    await ns.create(status);
    await ns.delete('Lease', 'cluster-autoscaler');
    await eventAbout(ns, 'web', 'OtherAutoscalerActive', /updating the ConfigMap/);
    assert.equal(await scaler.metric('snug_nodes_paused', { reason: 'OtherAutoscalerActive' }), 1);
    assert.deepEqual(await nodeNames(cluster, 'pool=contested'), []);

    await ns.delete('ConfigMap', 'cluster-autoscaler-status');
    await ns.readyPods('web', 1);
  });
});
