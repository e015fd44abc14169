import assert from 'node:assert/strict';
import { mock } from 'node:test';
import {
  ago,
  apartFrom,
  daemon,
  mirror,
  node,
  pod,
  spreadOver,
  times,
} from '../../../../test/fixtures/fit-examples.ts';
import { replacementOf } from '../fit/index.ts';
import { BOOST_ANNOTATION_PREFIX } from '../sizing/index.ts';
import { decideScaling } from './decide.ts';
import { decide, group, situation } from '../../../../test/fixtures/node-groups-examples.ts';

const sizes = ({ growths }) => Object.fromEntries(growths.map(({ group, toSize }) => [group.id, toSize]));
const pending = (count, options) => times(count, (index) => pod(`web-${index}`, options));

describe('scale-up', () => {
  const large = pending(3, { cpu: '3' });
  const starting = {
    ageSeconds: 20,
    ready: false,
    taints: [{ key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' }],
  };
  const delayed = { annotations: { 'cluster-autoscaler.kubernetes.io/pod-scale-up-delay': '1h' } };

  for (const [name, expected, options] of [
    [
      'packs the largest pods first',
      { a: 2 },
      { pods: ['1', '1', '3', '3'].map((cpu, index) => pod(`p${index}`, { cpu })) },
    ],
    [
      'gives each pod with anti-affinity a node',
      { a: 3 },
      { pods: pending(3, { affinity: apartFrom('web') }) },
    ],
    [
      'adds one node for pods that must not share a zone',
      { a: 1 },
      {
        pods: pending(3, { affinity: apartFrom('web', 'zone') }),
        groups: [group('a', { shape: { labels: { zone: 'z' } } })],
      },
    ],
    ['leaves out pods that fit a present node', { a: 2 }, { pods: large, nodes: [node('other')] }],
    ['counts nodes on order', { a: 3 }, { pods: large, groups: [group('a', { targetSize: 2, awaited: 2 })] }],
    [
      'orders no more for a pod whose node on order another pod could take',
      {},
      {
        pods: [pod('any', { cpu: '3' }), pod('choosy', { cpu: '3', nodeSelector: { pool: 'a' } })],
        groups: [
          group('a', { targetSize: 1, awaited: 1, shape: { labels: { pool: 'a' } } }),
          group('b', { targetSize: 1, awaited: 1 }),
        ],
      },
    ],
    [
      'nor for a pod that only the larger node on order holds',
      {},
      {
        pods: [pod('small', { cpu: '2' }), pod('large', { cpu: '3' })],
        groups: [
          group('a', { targetSize: 1, awaited: 1 }),
          group('b', { targetSize: 1, awaited: 1, shape: { cpu: '2' } }),
        ],
      },
    ],
    [
      'and takes no pod off a node on order to make room for others',
      { c: 2 },
      {
        pods: [pod('large', { cpu: '4' }), ...pending(2, { cpu: '2' })],
        groups: [
          group('a', { maxSize: 1, targetSize: 1, awaited: 1 }),
          group('b', { maxSize: 1, targetSize: 1, awaited: 1, shape: { cpu: '1' } }),
          group('c', { shape: { cpu: '2' } }),
        ],
      },
    ],
    [
      'counts a node that is starting',
      { a: 3 },
      { pods: large, nodes: [node('new', starting)], groups: [group('a', { nodes: ['new'] })] },
    ],
    [
      'does not count on a node being removed',
      { a: 3 },
      { pods: large, nodes: [node('old')], removals: new Map([['old', {}]]) },
    ],
    ['adds nothing for expendable pods', {}, { pods: pending(1, { priority: -11 }) }],
    ['adds nothing for a nominated pod', {}, { pods: pending(1, { status: { nominatedNodeName: 'x' } }) }],
    ['waits out the delay of the flag', {}, { pods: large, settings: { newPodDelayMs: 601_000 } }],
    ["waits out a pod's own delay", {}, { pods: pending(1, { metadata: delayed }) }],
    ['grows to the minimum only when told to', {}, { groups: [group('a', { minSize: 2 })] }],
    [
      'grows to the minimum',
      { a: 2 },
      { groups: [group('a', { minSize: 2 })], settings: { enforceMinSize: true } },
    ],
    [
      'grows a second group for the pods that the first cannot take',
      { a: 1, b: 2 },
      { pods: large, groups: [group('a', { maxSize: 1, shape: { cpu: '3' } }), group('b')] },
    ],
    [
      'spreads over the zones of two groups in one step',
      { a: 5, b: 5 },
      {
        pods: pending(10, { cpu: '3', topologySpreadConstraints: spreadOver('zone') }),
        nodes: ['a', 'b'].map((zone) => node(zone, { cpu: '1', labels: { zone } })),
        groups: [
          group('a', { shape: { labels: { zone: 'a' } } }),
          group('b', { shape: { cpu: '3', labels: { zone: 'b' } } }),
        ],
      },
    ],
  ]) {
    it(name, () => assert.deepEqual(sizes(decide({ groups: [group('a')], ...options })), expected));
  }

  for (const [limit, fields, settings] of [
    ['at its maximum size of 2', { maxSize: 2 }],
    ['the cluster is at --max-nodes-total', {}, { maxNodesTotal: 2 }],
    ['the cluster is at --cores-total', {}, { millicoresTotal: { min: 0, max: 11_000 } }],
    ['the cluster is at --memory-total', {}, { memoryBytesTotal: { min: 0, max: 2 ** 35 } }],
    ['at --max-nodes-per-scaleup', {}, { maxNodesPerScaleUp: 2 }],
  ]) {
    it(`stops, and says so, ${limit}`, () => {
      const decision = decide({ pods: large, groups: [group('a', fields)], settings });
      assert.deepEqual(sizes(decision), { a: 2 });
      assert.deepEqual(
        decision.unplaced.map(({ message }) => message),
        [`group a: ${limit}`],
      );
    });
  }

  for (const [expander, winner] of [
    ['least-waste', 'snug'],
    ['least-nodes', 'huge'],
    ['priority', 'spot'],
  ]) {
    it(`chooses by ${expander}`, () => {
      const groups = [
        group('huge', { shape: { cpu: '64' } }),
        group('snug', { shape: { cpu: '3' } }),
        group('spot'),
      ];
      const priorities = [
        { priority: 1, pattern: /./ },
        { priority: 9, pattern: /^spot/ },
      ];
      assert.deepEqual(
        Object.keys(sizes(decide({ pods: large, groups, priorities, settings: { expanders: [expander] } }))),
        [winner],
      );
    });
  }

  it('guesses nothing for a pod whose fit is unknown', () => {
    const { growths, unplaced } = decide({
      pods: pending(1, { schedulerName: 'volcano' }),
      groups: [group('a')],
    });
    assert.deepEqual(
      [growths, unplaced[0].message],
      [[], 'Snug cannot tell where it fits: scheduler volcano places it'],
    );
  });

  it('pauses when most nodes are unready', () => {
    const nodes = times(7, (index) => node(`n${index}`, { ready: index >= 4 }));
    assert.equal(decide({ nodes, pods: large, groups: [group('a')] }).message, '4 of 7 nodes are unready');
  });

  for (const [waiting, toSize] of [
    [214, 3],
    [215, 4],
    [243, 4],
  ]) {
    it(`needs ${toSize} workers for ${waiting} more pods, beside two daemons and a static pod on each`, () => {
      const on = 'worker';
      const residents = [daemon('logs', { on }), daemon('network', { on }), mirror('static', { on })];
      const pods = [
        ...residents,
        ...times(107, (index) => pod(`bound-${index}`, { on })),
        ...pending(waiting),
      ];
      const groups = [group('a', { nodes: [on], description: { kind: 'missing', why: '' } })];
      assert.deepEqual(sizes(decide({ nodes: [node(on)], pods, groups })), { a: toSize });
    });
  }
});

describe('pods that spread over a full zone and a free one', () => {
  it('get nodes in the full one only, and keep those of the other', () => {
    const inZone = (zone) => ({ labels: { zone } });
    const free = ['b0', 'b1', 'b2'];
    const decision = decide({
      nodes: [node('a0', { cpu: '1', ...inZone('a') }), ...free.map((name) => node(name, inZone('b')))],
      pods: pending(6, { cpu: '3', topologySpreadConstraints: spreadOver('zone') }),
      groups: [group('a', { shape: inZone('a') }), group('b', { nodes: free, shape: inZone('b') })],
    });
    assert.deepEqual(sizes(decision), { a: 3 });
    assert.deepEqual(
      decision.verdicts.map(({ reason }) => reason),
      Array(3).fill('NodeReserved'),
    );
  });
});

describe('a pending pod whose room a terminating one holds', () => {
  for (const [name, ageSeconds, endedSecondsAgo, expected] of [
    ['waits for it', 5, -30, {}],
    ['but not for a long grace period', 5, -600, { a: 1 }],
    ['nor for one that is long overdue', 5, 600, { a: 1 }],
    ['nor once it has waited for minutes', 300, -30, { a: 1 }],
  ]) {
    it(name, () => {
      const pods = [
        pod('old', { cpu: '3', on: 'full', metadata: { deletionTimestamp: ago(endedSecondsAgo) } }),
        pod('next', { cpu: '2', metadata: { creationTimestamp: ago(ageSeconds) } }),
      ];
      assert.deepEqual(sizes(decide({ nodes: [node('full')], pods, groups: [group('a')] })), expected);
    });
  }
});

describe('a node that is Ready before it shows its GPU', () => {
  const description = { kind: 'estimate', node: node('', { more: { 'nvidia.com/gpu': '1' } }) };
  const trainer = pod('trainer');
  trainer.spec.containers[0].resources.requests['nvidia.com/gpu'] = '1';

  for (const [name, ageSeconds, unplaced] of [
    ['is waited for', 300, 0],
    ['is taken for what the group supplies, once its time is up', 1000, 1],
  ]) {
    it(name, () => {
      const groups = [group('gpu', { nodes: ['new'], description })];
      const decision = decide({ nodes: [node('new', { ageSeconds })], pods: [trainer], groups });
      assert.deepEqual([sizes(decision), decision.unplaced.length], [{}, unplaced]);
    });
  }
});

describe("the updater's order for a replacement", () => {
  const running = pod('web', { cpu: '1', on: 'small' });
  const orderFor = (old) => [
    { pod: old, replacement: replacementOf(old, { app: { requests: { cpu: '3' } } }) },
  ];
  const small = node('small', { cpu: '2' });

  it('adds a node', () => {
    assert.deepEqual(
      sizes(decide({ nodes: [small], pods: [running], orders: orderFor(running), groups: [group('a')] })),
      { a: 1 },
    );
  });

  it("adds one though the pod's own node would do without the pod, which the updater cannot count on", () => {
    const options = { nodes: [node('small', { cpu: '3' })], pods: [running], groups: [group('a')] };
    assert.deepEqual(sizes(decide({ ...options, orders: orderFor(running) })), { a: 1 });
  });

  it('adds none for an expendable pod, which would not keep it', () => {
    const filler = pod('web', { cpu: '1', on: 'small', priority: -100 });
    assert.deepEqual(
      sizes(decide({ nodes: [small], pods: [filler], orders: orderFor(filler), groups: [group('a')] })),
      {},
    );
  });

  it('adds no further one when expendable pods have filled the one that came for it', () => {
    const pods = [running, pod('filler', { cpu: '4', on: 'new', priority: -100 })];
    const orders = [{ ...orderFor(running)[0], sinceMs: Date.parse(ago(100)) }];
    const growthAt = (ageSeconds) =>
      sizes(
        decide({
          nodes: [small, node('new', { ageSeconds })],
          pods,
          orders,
          groups: [group('a', { nodes: ['new'] })],
        }),
      );
    assert.deepEqual([growthAt(60), growthAt(300)], [{}, { a: 2 }]);
  });

  it('sets each such pod aside once, however many orders wait', () => {
    const olds = times(20, (index) => pod(`old-${index}`, { cpu: '1', on: 'small' }));
    const fillers = times(20, (index) =>
      pod(`filler-${index}`, { cpu: '4', on: `new-${index}`, priority: -100 }),
    );
    const given = situation({
      nodes: [small, ...times(20, (index) => node(`new-${index}`, { ageSeconds: 60 }))],
      pods: [...olds, ...fillers],
      orders: olds.map((old) => ({ ...orderFor(old)[0], sinceMs: Date.parse(ago(100)) })),
      groups: [group('a')],
    });
    const { mock: removals } = mock.method(given.snapshot, 'removePod');
    assert.deepEqual(sizes(decideScaling(given)), {});
    assert.equal(removals.calls.filter(({ arguments: [key] }) => key.includes('filler')).length, 20);
  });

  it("adds no further one while a new node's daemon has its startup boost", () => {
    const pods = [daemon('agent', { cpu: '2', on: 'new' }), pod('large', { cpu: '3' })];
    pods[0].metadata.annotations = { [`${BOOST_ANNOTATION_PREFIX}app`]: '{}' };
    const settledSuccessorOf = (old) => replacementOf(old, { app: { requests: { cpu: '500m' } } });
    const groups = [group('a', { nodes: ['new'] })];
    const growthAt = (ageSeconds) =>
      sizes(
        decide({
          nodes: [node('new', { ageSeconds })],
          pods,
          groups,
          settledSuccessorOf,
        }),
      );
    assert.deepEqual([growthAt(60), growthAt(3600)], [{}, { a: 2 }]);
  });

  it('drains no node into the room that such a boost still holds', () => {
    const pods = [
      daemon('agent', { cpu: '2', on: 'new' }),
      ...['old', 'new'].map((on) => pod(`on-${on}`, { cpu: '1500m', on })),
      pod('huge', { cpu: '64' }),
    ];
    pods[0].metadata.annotations = { [`${BOOST_ANNOTATION_PREFIX}app`]: '{}' };
    const { verdicts } = decide({
      nodes: [node('old'), node('new', { ageSeconds: 720 })],
      pods,
      groups: [group('a', { nodes: ['old'] })],
      settledSuccessorOf: (old) => replacementOf(old, { app: { requests: { cpu: '500m' } } }),
    });
    assert.equal(verdicts[0].reason, 'NodeNeeded');
  });

  it('keeps that node, empty as it is', () => {
    const decision = decide({
      nodes: [small, node('new')],
      pods: [running],
      orders: orderFor(running),
      groups: [group('a', { nodes: ['new'] })],
    });
    assert.deepEqual([sizes(decision), decision.verdicts[0].reason], [{}, 'NodeReserved']);
  });

  it('keeps it while the evicted pod terminates, and adds no second one when the replacement is there', () => {
    const evicted = pod('web', { cpu: '1', on: 'small', metadata: { deletionTimestamp: ago(1) } });
    const options = {
      nodes: [small, node('new')],
      orders: orderFor(evicted),
      groups: [group('a', { nodes: ['new'] })],
    };
    assert.equal(decide({ ...options, pods: [evicted] }).verdicts[0].reason, 'NodeReserved');
    assert.deepEqual(
      sizes(decide({ ...options, pods: [evicted, pod('next', { cpu: '3', on: 'new' })] })),
      {},
    );
  });

  it('is offered only groups that can supply a node', () => {
    const groups = [
      group('open'),
      group('full', { maxSize: 0 }),
      group('failing', { growthHold: 'backing off' }),
      group('coming', { maxSize: 1, targetSize: 1, awaited: 1 }),
    ];
    assert.deepEqual(
      decide({ groups }).offers.map((offer) => offer.group),
      ['open', 'coming'],
    );
  });
});
