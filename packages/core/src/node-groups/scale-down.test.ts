import assert from 'node:assert/strict';
import {
  ago,
  apartFrom,
  daemon,
  mirror,
  node,
  NOW,
  owner,
  pod,
  times,
} from '../../../../test/fixtures/fit-examples.ts';
import { budget, decide, group, situation } from '../../../../test/fixtures/node-groups-examples.ts';
import { largestRooms, replacementOf } from '../fit/index.ts';
import { fateOf } from './drain-rules.ts';
import { decideScaling, nextDrainStep } from './index.ts';

const CA = 'cluster-autoscaler.kubernetes.io';
const tooLarge = (on) => pod('gone', { on, cpu: '1000' });
const stranded = (old) => ({ unplaced: [old], isSuccessorStranded: () => true });
const annotated = (key, value, more) => ({ annotations: { [`${CA}/${key}`]: value }, ...more });

describe('a pod on a node that might go', () => {
  const kruise = owner('DaemonSet', 'agent', 'apps.kruise.io/v1alpha1');
  const system = (ageSeconds) => ({ namespace: 'kube-system', creationTimestamp: ago(ageSeconds) });
  const scratch = [{ name: 'scratch', emptyDir: {} }];
  const gone = { controller: () => undefined };

  for (const [name, expected, options, context = {}] of [
    ['moves when a ReplicaSet has it', 'moves', {}],
    [
      'is ignored long after its deletion',
      'ignored',
      { metadata: { deletionTimestamp: ago(61), ownerReferences: [] } },
    ],
    [
      'is ignored once the kubelet has refused it',
      'ignored',
      { status: { phase: 'Failed', reason: 'OutOfpods' } },
    ],
    ['blocks when its controller is gone', /ReplicaSet web no longer exists/, {}, gone],
    [
      'blocks while a sibling serves out its minReadySeconds',
      /1 of its workload's 2 pods/,
      { on: 'a' },
      { controller: () => ({ replicas: 2, healthy: 2, availableAtMs: [0, NOW + 1] }) },
    ],
    [
      'blocks behind an unready pod of its StatefulSet',
      /until pod web-0 is Ready/,
      { metadata: { name: 'web-1' } },
      { controller: () => ({ replicas: 4, healthy: 3, ordinalGap: 0 }) },
    ],
    ['blocks below --min-replica-count', /--min-replica-count/, {}, { settings: { minReplicaCount: 3 } }],
    [
      "is a daemon under another group's DaemonSet",
      'daemon',
      { metadata: { ownerReferences: kruise } },
      gone,
    ],
    ['is a daemon by annotation', 'daemon', { metadata: annotated('daemonset-pod', 'true') }],
    ['blocks without a controller', /no controller/, { metadata: { ownerReferences: [] } }],
    [
      'moves without one when safe to evict',
      'moves',
      { metadata: annotated('safe-to-evict', 'True', { ownerReferences: [] }) },
    ],
    [
      "blocks under another group's Job",
      /custom controller/,
      { metadata: { ownerReferences: owner('Job', 'j', 'batch.volcano.sh/v1alpha1') } },
      gone,
    ],
    ['blocks as a young system pod', /kube-system/, { metadata: system(60) }],
    [
      'moves as a young system pod with a budget',
      'moves',
      { metadata: system(60) },
      { budgets: [budget(1)] },
    ],
    ['moves as an old system pod', 'moves', { metadata: system(3601) }],
    [
      'blocks as an old system pod that is not safe to evict',
      /"false"/,
      { metadata: annotated('safe-to-evict', 'false', system(3601)) },
    ],
    ['blocks with local storage', /volume scratch/, { volumes: scratch }],
    [
      'moves with a volume in memory',
      'moves',
      { volumes: [{ name: 'tmp', emptyDir: { medium: 'Memory' } }] },
    ],
    [
      'moves with local storage that may be lost',
      'moves',
      { volumes: scratch, metadata: annotated('safe-to-evict-local-volumes', 'a, scratch') },
    ],
    [
      'blocks behind a used-up budget, safe or not',
      /budget web/,
      { metadata: annotated('safe-to-evict', 'true') },
      { budgets: [budget(0)] },
    ],
    ['blocks behind two budgets', /several/, {}, { budgets: [budget(1), budget(1, 'other')] }],
    [
      'blocks while the updater has its sibling down',
      /1 of its workload's 2 pods/,
      {},
      { controller: () => ({ replicas: 2, healthy: 1 }) },
    ],
    [
      'blocks when its successor would be refused',
      /would be refused: ResourceQuota compute allows no more pods/,
      {},
      { sizingOf: () => ({ refusal: { message: 'ResourceQuota compute allows no more pods' } }) },
    ],
    ['needs no new home when expendable', 'ends', { priority: -11 }],
  ]) {
    it(name, () => {
      const fate = fateOf(pod('p', Object.assign({ on: 'a' }, options)), situation(context));
      if (typeof expected === 'string') assert.equal(fate.kind, expected);
      else assert.match(fate.why, expected);
    });
  }
});

describe('scale-down', () => {
  const busy = pod('busy', { cpu: '2100m', on: 'busy', app: 'busy' });
  function judge({ pods = [], shapes = {}, names = ['a'], fields, ...rest }) {
    const all = ['busy', ...names];
    const nodes = all.map((name) => node(name, shapes[name]));
    const decision = decide({
      nodes,
      pods: [busy, ...pods],
      groups: [group('g', { nodes: all, ...fields })],
      ...rest,
    });
    const reasonOf = (name) => decision.verdicts.find(({ host }) => host.name === name).reason;
    return { reasons: names.map(reasonOf), removed: decision.removals.map(({ host }) => host.name) };
  }
  const onEach = (names, options) => names.map((on) => pod(`web-${on}`, { on, ...options }));
  const pair = ['a', 'b'];
  const fillers = (cpu) => times(2, (index) => pod(`web-${index}`, { on: 'a', cpu, priority: -100 }));

  for (const [name, reasons, options] of [
    [
      'finds a node with daemons alone unneeded',
      ['NodeUnneeded'],
      { pods: [daemon('d', { on: 'a' }), mirror('m', { on: 'a' })] },
    ],
    ['keeps a node above the threshold', ['NodeBusy'], { pods: onEach(['a'], { memory: '9Gi' }) }],
    ['lets go of one on the threshold', ['NodeUnneeded'], { pods: onEach(['a'], { memory: '8Gi' }) }],
    [
      'can leave daemons out of utilisation',
      ['NodeUnneeded'],
      { pods: [daemon('d', { on: 'a', cpu: '3' })], settings: { ignoreDaemonUtilisation: true } },
    ],
    [
      'judges a GPU node by its GPUs',
      ['NodeUnneeded'],
      { pods: onEach(['a'], { memory: '9Gi' }), shapes: { a: { more: { 'nvidia.com/gpu': '1' } } } },
    ],
    [
      "takes a group's own threshold",
      ['NodeBusy'],
      { pods: onEach(['a'], { cpu: '1' }), fields: { options: { utilisationThreshold: 0.2 } } },
    ],
    [
      'keeps an annotated node',
      ['NodeProtected'],
      { shapes: { a: annotated('scale-down-disabled', 'true') } },
    ],
    [
      'keeps a node whose pod fits nowhere else',
      ['NodeNeeded'],
      { pods: onEach(['a'], { affinity: apartFrom('busy') }) },
    ],
    ['keeps a node that a pending pod fits', ['NodeReserved'], { pods: [pod('waiting', { cpu: '3' })] }],
    [
      'never plans two moves into one gap',
      ['NodeUnneeded', 'NodeNeeded'],
      { names: pair, pods: onEach(pair, { cpu: '1500m' }) },
    ],
    [
      'keeps the node that takes the pods of another',
      ['NodeUnneeded', 'NodeNeeded'],
      { names: pair, pods: onEach(pair, { cpu: '2' }) },
    ],
    [
      'spends a disruption budget once',
      ['NodeUnneeded', 'NodeBlockedByPod'],
      { names: pair, pods: onEach(pair), budgets: [budget(1)] },
    ],
    [
      'spends it on expendable pods too',
      ['NodeUnneeded', 'NodeBlockedByPod'],
      { names: pair, pods: onEach(pair, { priority: -100 }), budgets: [budget(1)] },
    ],
    [
      'finds no room for expendable pods that their budget lets go at once',
      ['NodeUnneeded'],
      { pods: fillers('2'), budgets: [budget(2)] },
    ],
    [
      'keeps their node where the budget would wait for a successor that fits nowhere',
      ['NodeNeeded'],
      { pods: fillers('2'), budgets: [budget(1)] },
    ],
    ['and not where they fit', ['NodeUnneeded'], { pods: fillers('500m'), budgets: [budget(1)] }],
    [
      "stops at the group's minimum",
      ['NodeUnneeded', 'NodeAtMinimum'],
      { names: pair, fields: { minSize: 2 } },
    ],
    [
      "stops at the cluster's minimum",
      ['NodeUnneeded', 'NodeAtMinimum'],
      { names: pair, settings: { millicoresTotal: { min: 8000, max: Infinity } } },
    ],
    [
      'stays with the node that has been unneeded the longest',
      ['NodeAtMinimum', 'NodeUnneeded'],
      { names: pair, fields: { minSize: 2 }, unneededSinceMs: new Map([['b', NOW - 1]]) },
    ],
  ]) {
    it(name, () => assert.deepEqual(judge(options).reasons, reasons));
  }

  it('keeps room for the pods of a drain under way', () => {
    const nodes = ['busy', 'a', 'b'].map((name) => node(name));
    const pods = [busy, ...onEach(pair, { cpu: '1500m' })];
    const removals = new Map([['a', { needsDrain: true }]]);
    const { verdicts } = decide({
      nodes,
      pods,
      removals,
      groups: [group('g', { nodes: ['busy', 'a', 'b'] })],
    });
    assert.deepEqual(
      verdicts.map(({ reason }) => reason),
      ['NodeBusy', 'NodeNeeded'],
    );
  });

  it('keeps the only node that holds a pod at its full size', () => {
    const given = situation({
      nodes: [node('small', { cpu: '2' }), node('large', { cpu: '8' })],
      pods: [pod('web', { on: 'large', cpu: '3' })],
      groups: [group('g', { nodes: ['large'], maxSize: 1 })],
    });
    const successorOf = (old) => {
      const [room] = largestRooms(given.snapshot, replacementOf(old));
      return replacementOf(old, { app: { requests: { cpu: `${Math.min(3000, room.cpu)}m` } } });
    };
    assert.equal(decideScaling({ ...given, successorOf }).verdicts[0].reason, 'NodeNeeded');
  });

  it('gives the same verdict at every scan', () => {
    const pods = [
      ['x', '2500m'],
      ['y', '3500m'],
      ['idle', '1400m'],
      ['idle', '500m'],
    ].map(([on, cpu]) => pod(`${on}-${cpu}`, { on, cpu, app: cpu }));
    const names = ['x', 'y', 'idle'];
    const same = situation({
      nodes: names.map((name) => node(name)),
      pods,
      groups: [group('g', { nodes: names })],
    });
    const reasons = times(3, () => decideScaling(same).verdicts.at(-1).reason);
    assert.deepEqual(reasons, Array(3).fill('NodeUnneeded'));
  });

  const since = (minutes, names = ['a']) => new Map(names.map((name) => [name, NOW - minutes * 60_000]));
  const many = times(12, (index) => `n${index}`);
  for (const [name, count, options] of [
    ['removes a node after the unneeded time', 1, { unneededSinceMs: since(10) }],
    ['removes none sooner', 0, { unneededSinceMs: since(9) }],
    ['waits longer for an unready node', 0, { unneededSinceMs: since(19), shapes: { a: { ready: false } } }],
    ['waits out the delays', 0, { unneededSinceMs: since(10), fields: { removalHold: 'too soon' } }],
    ['removes ten empty nodes at once', 10, { names: many, unneededSinceMs: since(10, many) }],
    ['drains one node at a time', 1, { names: pair, pods: onEach(pair), unneededSinceMs: since(10, pair) }],
  ]) {
    it(name, () => assert.equal(judge(options).removed.length, count));
  }
});

describe("a drain's next step", () => {
  const web = pod('web', { on: 'a' });
  const large = pod('web', { on: 'a', cpu: '2' });
  const agent = daemon('agent', { on: 'a' });
  const tolerant = pod('again', { on: 'a', tolerations: [{ operator: 'Exists' }] });
  const taints = [{ key: 'ToBeDeletedByClusterAutoscaler', effect: 'NoSchedule' }];
  const fillers = [
    pod('web', { on: 'a', app: 'batch', cpu: '3', priority: -100 }),
    pod('small', { on: 'a', priority: -100 }),
  ];
  const underQuota = (cpu) => ({
    unplaced: [pod('last', { cpu: '1' })],
    awaitsSuccessor: () => true,
    sizingOf: () => ({ containers: [] }),
    quotasIn: () => [{ metadata: { name: 'compute' }, status: { hard: { cpu } } }],
  });

  for (const [name, expected, pods, context] of [
    ['evicts other pods before daemons', 'evict web', [agent, web]],
    [
      'waits for a terminating pod before it evicts daemons',
      'wait',
      [agent, pod('web', { on: 'a', metadata: { deletionTimestamp: ago(0) } })],
    ],
    ['evicts daemons last', 'evict agent', [agent]],
    ['leaves a daemon that has come back', 'drained', [daemon('agent-again', { on: 'a' })]],
    [
      'evicts an expendable pod after the others',
      'evict small',
      [pod('web', { on: 'a', cpu: '3', priority: -100 }), pod('small', { on: 'a' })],
    ],
    [
      'keeps no room for the successor of one',
      'evict web',
      [large],
      { unplaced: [pod('last', { cpu: '3', priority: -100 })] },
    ],
    ['evicts the largest expendable pod first', 'evict web', fillers, { budgets: [budget(1)] }],
    ['but not while a budget waits for the successor of another', 'wait', fillers, { budgets: [budget(0)] }],
    [
      'or will have to',
      'evict second',
      [...fillers, pod('second', { on: 'a', priority: -100 })],
      { budgets: [budget(1)] },
    ],
    [
      'spares a daemon that asks for it',
      'drained',
      [
        pod('agent', {
          on: 'a',
          metadata: annotated('enable-ds-eviction', 'false', { ownerReferences: owner('DaemonSet') }),
        }),
      ],
    ],
    [
      'evicts the largest first',
      'evict web',
      [pod('small', { on: 'a', cpu: '1' }), pod('web', { on: 'a', cpu: '2' })],
    ],
    [
      'goes on while a node holds the last successor too',
      'evict web',
      [large],
      { unplaced: [pod('last', { cpu: '2' })] },
    ],
    [
      'and otherwise waits until that is placed',
      'wait',
      [large],
      { unplaced: [pod('last', { cpu: '2001m' })] },
    ],
    ['goes on while a quota holds the last successor too', 'evict web', [large], underQuota('3')],
    ['and otherwise waits until the quota counts that', 'wait', [large], underQuota('2999m')],
    ['counts no successor twice', 'evict web', [large], { ...underQuota('2'), awaitsSuccessor: () => false }],
    [
      'and holds an expendable pod back meanwhile',
      'wait',
      [large, pod('small', { on: 'a', priority: -100 })],
      { unplaced: [pod('last', { cpu: '2001m' })] },
    ],
    [
      'also while a pod must end before its successor is made',
      'wait',
      [pod('last', { on: 'a', metadata: { deletionTimestamp: ago(0) } }), fillers[1]],
      { unplaced: [pod('last')] },
    ],
    [
      'and not once that successor is placed',
      'evict small',
      [pod('last', { on: 'a', metadata: { deletionTimestamp: ago(0) } }), fillers[1]],
    ],
    ['waits for a budget', 'wait', [web], { budgets: [budget(0)] }],
    ['waits when the room elsewhere has gone', 'wait', [web], { nodes: [node('a', { taints })] }],
    ['gives up when a pod arrived late', 'abort', [web, pod('late', { on: 'a' })]],
    [
      'gives up when a pod has become unsafe to evict',
      'abort',
      [pod('web', { on: 'a', metadata: annotated('safe-to-evict', 'false') })],
    ],
    ['does not chase a replacement that tolerates the taint', 'drained', [tolerant]],
    [
      'nor a young one in kube-system',
      'drained',
      [{ ...tolerant, metadata: { ...tolerant.metadata, namespace: 'kube-system' } }],
    ],
    ['gives up when such a replacement has a budget', 'abort', [tolerant], { budgets: [budget(1)] }],
    ['keeps the node for a successor that has lost its room', 'abort', [], stranded(tooLarge('a'))],
    [
      'also while another pod waits for that successor',
      'abort',
      [web],
      { ...stranded(tooLarge('a')), budgets: [budget(0)] },
    ],
    ['waits a moment for the scheduler to say so', 'wait', [], { unplaced: [tooLarge('a')] }],
    ['and no longer', 'drained', [], { unplaced: [tooLarge('a')], nowMs: NOW + 5000 }],
    ['keeps no node for the successor of another', 'drained', [], stranded(tooLarge('c'))],
    ['nor for one that still fits', 'drained', [], stranded(pod('gone', { on: 'a' }))],
  ]) {
    it(name, () => {
      const plan = {
        nodeName: 'a',
        needsDrain: true,
        plannedPods: new Set(['web', 'small', 'second', 'agent']),
        lastProgressMs: NOW,
        triedDaemons: new Set(),
      };
      const step = nextDrainStep(
        plan,
        pods,
        situation(Object.assign({ nodes: [node('a', { taints }), node('b')], pods }, context)),
      );
      assert.equal([step.kind, step.pod?.metadata.name].join(' ').trim(), expected);
    });
  }

  it('is not stuck while a pod of the same namespace is still leaving', () => {
    const leaving = pod('last', { on: 'a', metadata: { deletionTimestamp: ago(0) } });
    const plan = { nodeName: 'a', needsDrain: true, plannedPods: new Set(['web']), triedDaemons: new Set() };
    const nodes = [node('a', { taints }), node('b')];
    const isStuck = (pods) =>
      nextDrainStep(plan, pods, situation({ nodes, pods, ...underQuota('2') })).isStuck;
    assert.deepEqual([isStuck([large, leaving]), isStuck([large])], [false, true]);
  });

  it('works out each successor once, however many are unplaced', () => {
    const [pods, unplaced] = ['here', 'gone'].map((name) =>
      times(20, (index) => pod(`${name}-${index}`, { on: 'a' })),
    );
    let calls = 0;
    const successorOf = (old) => (calls++, replacementOf(old));
    const plannedPods = new Set(pods.map(({ metadata }) => metadata.uid));
    nextDrainStep(
      { nodeName: 'a', needsDrain: true, plannedPods, triedDaemons: new Set() },
      pods,
      situation({ nodes: [node('a', { taints }), node('b')], pods, unplaced, successorOf }),
    );
    assert.equal(calls, 40);
  });
});

describe('a node at the edge of being unneeded', () => {
  const reasonOf = (options, fields) =>
    decide({ ...options, groups: [group('g', { nodes: ['a'], ...fields })] }).verdicts[0].reason;

  it('is not kept by the requests of expendable pods', () => {
    const withPriority = (priority) =>
      reasonOf({ nodes: [node('a')], pods: [pod('filler', { cpu: '3', on: 'a', priority })] });
    assert.deepEqual([withPriority(-100), withPriority(0)], ['NodeUnneeded', 'NodeBusy']);
  });

  for (const [name, options, budgets] of [
    ['an expendable pod whose budget is spent', { priority: -100 }, [budget(0)]],
    ['a pod with a budget that would come back', { tolerations: [{ operator: 'Exists' }] }, [budget(1)]],
    [
      'an expendable pod with a budget that would come back',
      { priority: -100, tolerations: [{ operator: 'Exists' }] },
      [budget(1)],
    ],
    ['a pod that terminates for hours', { metadata: { deletionTimestamp: ago(-7200) } }, []],
  ]) {
    it(`is not drained in vain for ${name}`, () =>
      assert.equal(
        reasonOf({
          nodes: [node('a'), node('b')],
          pods: [pod('web', Object.assign({ on: 'a' }, options))],
          budgets,
        }),
        'NodeBlockedByPod',
      ));
  }

  it('is kept for a pod that is nominated to it', () => {
    assert.equal(
      reasonOf({ nodes: [node('a')], pods: [pod('web', { status: { nominatedNodeName: 'a' } })] }),
      'NodeReserved',
    );
  });

  it('counts leaving nodes neither towards --cores-total nor as unready', () => {
    const leaving = times(5, (index) => node(`gone-${index}`, { ready: false, ageSeconds: 9000 }));
    const members = [
      { nodeName: 'a' },
      ...leaving.map(({ metadata }) => ({ nodeName: metadata.name, isLeaving: true })),
    ];
    const settings = { millicoresTotal: { min: 4000, max: Infinity } };
    assert.equal(reasonOf({ nodes: [node('a'), ...leaving], settings }, { members }), 'NodeAtMinimum');
  });

  it('goes only if it is empty, after the provider has refused a removal', () => {
    const holding = (pods) => reasonOf({ nodes: [node('a'), node('b')], pods }, { drainHold: 'refused' });
    assert.deepEqual([holding([]), holding([pod('web', { on: 'a' })])], ['NodeUnneeded', 'ScaleDownFailed']);
  });

  it('is kept while its group grows only if it is in service', () => {
    const whenReady = (ready) =>
      reasonOf({ nodes: [node('a', { ready, ageSeconds: 1000 })] }, { targetSize: 2, awaited: 1 });
    assert.deepEqual([whenReady(true), whenReady(false)], ['NodeStarting', 'NodeUnneeded']);
  });
});
