import assert from 'node:assert/strict';
import { daemon, mirror, node, NOW, owner, pod } from '../../../../test/fixtures/fit-examples.ts';
import { group, SETTINGS, situation } from '../../../../test/fixtures/node-groups-examples.ts';
import { replacementOf } from '../fit/index.ts';
import { GroupHistory, readOffers, readOrder, templateOf, writeRecord } from './index.ts';

const MINUTES = 60_000;
const estimate = { kind: 'estimate', node: node('', { cpu: '9' }) };
const daemonSet = (name, spec) => ({
  apiVersion: 'apps/v1',
  kind: 'DaemonSet',
  metadata: { name, namespace: 'shop', uid: `apps/v1/DaemonSet/${name}` },
  template: { spec: { containers: [], ...spec } },
});

describe("a group's template", () => {
  const template = ({ shape, remembered, description = estimate, ...rest }) => {
    const nodes = shape ? [node('a', shape)] : [];
    return templateOf(group('g', { nodes: ['a'], description }), remembered, situation({ nodes, ...rest }))
      ?.template;
  };
  const residents = (options) => template(options).residents.map(({ metadata }) => metadata.name);
  const remembered = { node: node('', { cpu: '7' }), residents: [] };
  const missing = { kind: 'missing', why: '' };

  for (const [name, cpu, options] of [
    ['comes from a node in service', '4', { shape: {}, remembered }],
    ['comes from a young node sooner than from an estimate', '4', { shape: { ageSeconds: 5 } }],
    ['comes from memory when the only node is cordoned', '7', { shape: { unschedulable: true }, remembered }],
    [
      'or is being drained',
      '7',
      { shape: { taints: [{ key: 'ToBeDeletedByClusterAutoscaler', effect: 'NoSchedule' }] }, remembered },
    ],
    ['comes from the provider otherwise', '9', {}],
    ['comes from an unready node as a last resort', '4', { shape: { ready: false }, description: missing }],
    ['is never guessed', undefined, { description: missing }],
  ]) {
    it(name, () => assert.equal(template(options)?.node.status.allocatable.cpu, cpu));
  }

  it("has its model's daemons at the size that admission gives today", () => {
    const successorOf = (old) => replacementOf(old, { app: { requests: { cpu: '600m' } } });
    const [{ spec }] = template({ shape: {}, pods: [daemon('agent', { on: 'a' })], successorOf }).residents;
    assert.equal(spec.containers[0].resources.requests.cpu, '600m');
  });

  it('is remembered of a node whose GPU is split, but not of one whose GPU is missing', () => {
    const description = { kind: 'estimate', node: node('', { more: { 'nvidia.com/gpu': '1' } }) };
    const isKept = (more) =>
      templateOf(
        group('g', { nodes: ['a'], description }),
        undefined,
        situation({ nodes: [node('a', { ageSeconds: 9000, more })] }),
      ).isFromLiveNode;
    assert.deepEqual(
      [isKept({ 'nvidia.com/mig-1g.5gb': '7' }), isKept({ 'nvidia.com/hostdev': '8' })],
      [true, false],
    );
  });

  it('comes from a node that still has its GPU', () => {
    const withGpu = { more: { 'nvidia.com/gpu': '1' } };
    const nodes = [node('broken', { ageSeconds: 9000 }), node('sound', { ageSeconds: 5000, ...withGpu })];
    const pool = group('g', {
      nodes: ['broken', 'sound'],
      description: { kind: 'estimate', node: node('', withGpu) },
    });
    assert.equal(
      templateOf(pool, undefined, situation({ nodes })).template.node.status.allocatable['nvidia.com/gpu'],
      '1',
    );
  });

  it("does not claim to be its model in a volume driver's label", () => {
    const { labels } = template({ shape: { labels: { 'disks.example.com/node': 'a', pool: 'web' } } }).node
      .metadata;
    assert.deepEqual([labels['disks.example.com/node'], labels.pool], ['a-new-node', 'web']);
  });

  it("has no hostname, and none of the taints that tell of one node's state", () => {
    const keys = [
      'team',
      'DeletionCandidateOfClusterAutoscaler',
      'node.kubernetes.io/disk-pressure',
      'status-taint.cluster-autoscaler.kubernetes.io/x',
      'mine',
    ];
    const taints = keys.map((key) => ({ key, effect: 'NoSchedule' }));
    const { metadata, spec } = template({ shape: { taints }, settings: { statusTaints: ['mine'] } }).node;
    assert.deepEqual([metadata.labels, spec.taints], [{}, [taints[0]]]);
  });

  const daemonSets = [
    daemonSet('agent'),
    daemonSet('absent'),
    daemonSet('critical', { priorityClassName: 'system-node-critical' }),
    daemonSet('elsewhere', { nodeSelector: { pool: 'other' } }),
  ];
  const kruise = pod('kruise', {
    on: 'a',
    metadata: { ownerReferences: owner('DaemonSet', 'absent', 'apps.kruise.io/v1alpha1') },
  });
  const pods = [daemon('agent', { on: 'a' }), kruise, mirror('static', { on: 'a' }), pod('web', { on: 'a' })];

  it("carries a settled node's daemons of any API group, its static pods, and missing critical daemons", () => {
    assert.deepEqual(residents({ shape: {}, pods, daemonSets }), ['agent', 'kruise', 'static', 'critical']);
  });

  it('carries every DaemonSet that accepts it with --force-ds', () => {
    const settings = { forceDaemonSets: true };
    assert.deepEqual(residents({ shape: {}, pods, daemonSets, settings }), [
      'agent',
      'kruise',
      'static',
      'absent',
      'critical',
    ]);
  });

  it('has a remembered daemon at the size that admission gives today', () => {
    const old = { ...remembered, residents: [daemon('agent', { cpu: '2' }), mirror('static', { cpu: '1' })] };
    const successorOf = (each) => replacementOf(each, { app: { requests: { cpu: '200m' } } });
    assert.deepEqual(
      template({ remembered: old, daemonSets: [daemonSet('agent')], successorOf }).residents.map(
        ({ metadata, spec }) => `${metadata.name} ${spec.containers[0].resources.requests.cpu}`,
      ),
      ['agent 200m', 'static 1'],
    );
  });

  it("has one at its DaemonSet's present requests, with those that creation added", () => {
    const old = { ...remembered, residents: [daemon('agent', { cpu: '2', memory: '1Gi' })] };
    const containers = [{ name: 'app', resources: { requests: { cpu: '200m' } } }];
    const [{ spec }] = template({
      remembered: old,
      daemonSets: [daemonSet('agent', { containers })],
    }).residents;
    assert.deepEqual(spec.containers[0].resources.requests, { cpu: '200m', memory: '1Gi' });
  });

  it('keeps the size of one that is sized by node group', () => {
    const successorOf = (each) => replacementOf(each, { app: { requests: { cpu: '1500m' } } });
    const old = { ...remembered, residents: [daemon('agent', { cpu: '100m' })] };
    const [{ spec }] = template({ remembered: old, successorOf, isSizedByNode: () => true }).residents;
    assert.equal(spec.containers[0].resources.requests.cpu, '100m');
  });

  it('assumes kube-proxy on an estimate, and not on kwok', () => {
    assert.deepEqual(residents({ daemonSets }), ['kube-proxy', 'agent', 'absent', 'critical']);
    assert.deepEqual(residents({ daemonSets, description: { ...estimate, kind: 'exact' } }), [
      'agent',
      'absent',
      'critical',
    ]);
  });
});

describe("a group's history", () => {
  it('gives up nodes that do not come, once, and awaits those asked for later', () => {
    const history = new GroupHistory(SETTINGS);
    const review = (targetSize, minutes) =>
      history.review(group('g', { targetSize }), NOW + minutes * MINUTES);
    assert.deepEqual([review(2, 0), review(2, 15)], [{ awaited: 2 }, { awaited: 2 }]);
    assert.deepEqual(review(2, 16), { awaited: 0, lost: '2 of its nodes did not arrive within 15m' });
    assert.deepEqual([review(2, 17), review(3, 30)], [{ awaited: 0 }, { awaited: 1 }]);
  });

  it('doubles its back-off up to the limit, and starts over after a quiet time', () => {
    const history = new GroupHistory(SETTINGS);
    const holds = [0, 40, 80, 120, 160, 400].map((minutes) => {
      history.backOff('quota', NOW + minutes * MINUTES);
      return history.growthHold(NOW + minutes * MINUTES);
    });
    assert.deepEqual(
      holds,
      [5, 10, 20, 30, 30, 5].map((minutes) => `backing off for ${minutes}m: quota`),
    );
    assert.equal(history.growthHold(NOW + 405 * MINUTES), undefined);
  });

  it('holds removals for a while after a scale-up', () => {
    const history = new GroupHistory(SETTINGS);
    history.note('add', NOW);
    assert.match(history.removalHold(NOW + 9 * MINUTES), /after-add/);
    assert.equal(history.removalHold(NOW + 10 * MINUTES), undefined);
  });
});

describe('stored records', () => {
  it('come back as they were written', () => {
    const order = { untilMs: NOW, podKey: 'shop/web', resources: { app: { requests: { cpu: '3' } } } };
    assert.deepEqual(readOrder(writeRecord(order)), order);
  });

  for (const text of [
    undefined,
    '{',
    'null',
    '{"v":2,"untilMs":1,"templates":[]}',
    '{"v":1,"templates":[]}',
    '{"v":1,"untilMs":1,"templates":[null]}',
  ]) {
    it(`are not read from ${text}`, () => assert.equal(readOffers(text), undefined));
  }
});
