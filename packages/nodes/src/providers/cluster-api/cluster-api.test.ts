import assert from 'node:assert/strict';
import { describeNode, optionsOf, sizesOf } from './annotations.ts';
import { idOf, Inventory } from './inventory.ts';
import { isSelected, readSelection } from './selection.ts';

const GROUP = 'cluster.x-k8s.io';
const prefixed = (prefix, values) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [prefix + key, value]));
const capacity = (values) => prefixed('capacity.cluster-autoscaler.kubernetes.io/', values);

function object(kind, name, { owner, spec, ...metadata } = {}) {
  const ownerReferences = owner && [{ kind: owner.kind, uid: owner.metadata.uid }];
  return { kind, metadata: { name, namespace: 'blue', uid: name, ownerReferences, ...metadata }, spec };
}
const annotated = (annotations, spec) => object('MachineDeployment', 'workers', { annotations, spec });

describe('a Cluster API group', () => {
  const sizes = (min, max) =>
    sizesOf(
      annotated(
        prefixed(`${GROUP}/cluster-api-autoscaler-node-group-`, { 'min-size': min, 'max-size': max }),
      ),
      GROUP,
    );

  it('has the sizes of its annotations', () => {
    assert.deepEqual(
      [sizes('1', ' 5'), sizes()],
      [
        { minSize: 1, maxSize: 5 },
        { minSize: 0, maxSize: 0 },
      ],
    );
    for (const [min, max] of [
      ['-1', '5'],
      ['1', '2.5'],
      ['3', '2'],
    ])
      assert.throws(() => sizes(min, max), /size/);
  });

  it('has options of its own', () => {
    const options = (values) =>
      optionsOf(annotated(prefixed(`${GROUP}/autoscaling-options-`, values)), GROUP);
    assert.deepEqual(options({ scaledownutilizationthreshold: '0.3', scaleDownUnneededTime: '1m' }), {
      utilisationThreshold: 0.3,
      unneededMs: 60_000,
    });
    assert.throws(() => options({ scaledownutilizationthreshold: '30' }), /not a threshold/);
  });

  it('describes a node from its annotations over its infrastructure template', () => {
    const annotations = capacity({
      cpu: '8',
      'gpu-type': 'nvidia.com/gpu',
      'gpu-count': '2',
      labels: 'a=1, b=2',
      taints: 'a=1:NoSchedule, b:NoExecute',
    });
    const spec = {
      template: { metadata: { labels: { 'node-role.kubernetes.io/batch': '', private: 'x' } } },
    };
    const infrastructure = { status: { capacity: { cpu: '2', memory: '8Gi', pods: '30' } } };
    const { node } = describeNode(annotated(annotations, spec), infrastructure, 'arm64');
    assert.deepEqual(node.status.allocatable, {
      cpu: '8',
      memory: '8Gi',
      pods: '110',
      'nvidia.com/gpu': '2',
    });
    assert.deepEqual(node.metadata.labels, {
      'kubernetes.io/os': 'linux',
      'kubernetes.io/arch': 'arm64',
      'node-role.kubernetes.io/batch': '',
      a: '1',
      b: '2',
    });
    assert.deepEqual(node.spec.taints, [
      { key: 'a', value: '1', effect: 'NoSchedule' },
      { key: 'b', value: '', effect: 'NoExecute' },
    ]);
  });

  it("gives a node its machine template's lasting taints, unless an annotated one has their key and effect", () => {
    const taints = [
      { key: 'gpu', effect: 'NoSchedule', propagation: 'Always' },
      { key: 'team', value: 'red', effect: 'NoSchedule', propagation: 'Always' },
      { key: 'no-driver-yet', effect: 'NoSchedule', propagation: 'OnInitialization' },
    ];
    const annotations = capacity({ cpu: '8', memory: '8Gi', taints: 'team=blue:NoSchedule' });
    const { node } = describeNode(
      annotated(annotations, { template: { spec: { taints } } }),
      undefined,
      'amd64',
    );
    assert.deepEqual(node.spec.taints, [
      { key: 'gpu', value: '', effect: 'NoSchedule' },
      { key: 'team', value: 'blue', effect: 'NoSchedule' },
    ]);
  });

  for (const [values, cause] of [
    [{ cpu: '8' }, /memory/],
    [{ cpu: '8', memory: '8 GB' }, /"8 GB", is no quantity/],
    [{ cpu: '8', memory: '8Gi', taints: 'a=1' }, /taints like/],
  ]) {
    it(`describes none, with ${cause}`, () =>
      assert.match(describeNode(annotated(capacity(values)), undefined, 'amd64').why, cause));
  }

  it('is selected when all parts of any one flag match', () => {
    const group = object('MachineSet', 'workers', {
      labels: { tier: 'batch' },
      spec: { clusterName: 'shop' },
    });
    const selectedBy = (...flags) => isSelected(group, flags.map(readSelection), GROUP);
    assert.ok(selectedBy());
    assert.ok(selectedBy('clusterapi:namespace=red', 'clusterapi:clusterName=shop,tier=batch'));
    assert.ok(!selectedBy('clusterapi:namespace=blue,tier=web'));
    assert.throws(() => selectedBy('clusterapi:blue'), /cannot be read/);
  });
});

describe("Cluster API's nodes", () => {
  const revision = (number) => ({ 'machinedeployment.clusters.x-k8s.io/revision': String(number) });
  const deployment = object('MachineDeployment', 'workers');
  const set = object('MachineSet', 'workers-2', { owner: deployment, annotations: revision(10) });
  const loneSet = object('MachineSet', 'lone');
  const pool = object('MachinePool', 'pool', {
    spec: { providerIDList: ['azure:///virtualMachineScaleSets/a/0'] },
  });
  const machines = [
    object('Machine', 'm1', { owner: set, spec: { providerID: 'aws:////i-1' } }),
    object('Machine', 'm2', { owner: loneSet, deletionTimestamp: 'now' }),
  ];
  const nodes = [
    { metadata: { name: 'by-id' }, spec: { providerID: 'aws:///zone/i-1' } },
    {
      metadata: {
        name: 'by-annotation',
        annotations: { [`${GROUP}/machine`]: 'm2', [`${GROUP}/cluster-namespace`]: 'blue' },
      },
    },
    { metadata: { name: 'pooled' }, spec: { providerID: 'azure:///virtualMachineScaleSets/a/0' } },
    { metadata: { name: 'stranger' }, spec: { providerID: 'azure:///virtualMachineScaleSets/b/0' } },
  ];

  it('belong to the top owner of their machine, or to the pool that lists them', () => {
    const inventory = new Inventory(GROUP, [deployment, set, loneSet, pool], machines);
    assert.deepEqual(
      inventory.groups.map((group) => [idOf(group), ...inventory.membersByGroup(nodes).get(group)]),
      [
        ['MachineDeployment/blue/workers', { nodeName: 'by-id', isLeaving: false, keptBecause: undefined }],
        ['MachineSet/blue/lone', { nodeName: 'by-annotation', isLeaving: true, keptBecause: undefined }],
        [
          'MachinePool/blue/pool',
          {
            nodeName: 'pooled',
            isLeaving: false,
            keptBecause: 'its MachinePool has no Machine by which to name it',
          },
        ],
      ],
    );
  });

  it('cost no more with fifty groups than with one', () => {
    const readsWith = (groupCount) => {
      let reads = 0;
      const counted = (target) => new Proxy(target, { get: (own, field) => (reads++, own[field]) });
      const others = Array.from({ length: groupCount - 1 }, (_, index) =>
        object('MachineSet', `set-${index}`),
      );
      const inventory = new Inventory(GROUP, [deployment, set, ...others], machines.map(counted));
      inventory.membersByGroup(nodes.map(counted));
      for (const group of inventory.groups) inventory.machinesOf(group);
      return reads;
    };
    assert.equal(readsWith(50), readsWith(1));
  });

  const nodeWith = (providerID) => ({ metadata: { name: providerID }, spec: { providerID } });

  it('are told apart where their IDs end alike', () => {
    const twins = ['east', 'west'].map((name) =>
      object('Machine', name, { owner: set, spec: { providerID: `proxmox://${name}/101` } }),
    );
    const inventory = new Inventory(GROUP, [deployment, set], twins);
    assert.deepEqual(
      ['east', 'west', 'north'].map((name) => inventory.machineOf(nodeWith(`proxmox://${name}/101`))),
      [...twins, undefined],
    );
  });

  it('are kept in a pool of AWS, which picks the machine itself', () => {
    const spec = { template: { spec: { infrastructureRef: { kind: 'AWSMachinePool' } } } };
    const owner = object('MachinePool', 'aws', { spec });
    const inventory = new Inventory(
      GROUP,
      [owner],
      [object('Machine', 'a', { owner, spec: { providerID: 'a' } })],
    );
    assert.match(inventory.membersByGroup([nodeWith('a')]).get(owner)[0].keptBecause, /AWS would choose/);
  });

  it("tell this cluster's groups from those of another that has nodes", () => {
    const groups = ['ours', 'theirs', 'empty'].map((name) =>
      object('MachineSet', name, { spec: { clusterName: name } }),
    );
    const running = groups.slice(0, 2).map((owner) => ({
      ...object('Machine', `${owner.spec.clusterName}-0`, {
        owner,
        spec: { ...owner.spec, providerID: owner.spec.clusterName },
      }),
      status: { nodeRef: { name: 'a' } },
    }));
    const namesFor = (present) =>
      new Inventory(GROUP, groups, running).groupsFor(present).map(({ metadata }) => metadata.name);
    assert.deepEqual(
      [namesFor([nodeWith('ours')]), namesFor([])],
      [
        ['ours', 'empty'],
        ['ours', 'theirs', 'empty'],
      ],
    );
  });

  it('are kept during a rollout', () => {
    const old = object('MachineSet', 'workers-1', {
      owner: deployment,
      annotations: revision(9),
      spec: { replicas: 1 },
    });
    assert.match(
      new Inventory(GROUP, [deployment, set, old], machines).membersByGroup(nodes).get(deployment)[0]
        .keptBecause,
      /rolling out/,
    );
  });
});
