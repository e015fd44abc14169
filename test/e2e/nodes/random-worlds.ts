import fc from 'fast-check';
import { node } from '../../support/index.ts';

// A world is a few nodes and two namespaces. Its labels and topology keys are its own, so that many
// worlds can be scheduled at once in one cluster.

const oneOf = fc.constantFrom;
const record = (fields: Record<string, fc.Arbitrary<unknown>>) =>
  fc.record(fields, { noNullPrototype: true }) as fc.Arbitrary<any>;
const some = <T>(item: fc.Arbitrary<T>, maxLength = 2) => fc.array(item, { minLength: 1, maxLength });
const oneIn = <T>(odds: number, value: fc.Arbitrary<T>) =>
  fc.oneof({ arbitrary: value, weight: 1 }, { arbitrary: fc.constant(undefined), weight: odds - 1 });

const APPS = ['web', 'db', 'cache'];
const CORDON = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };
const CLAIMS = ['anywhere', 'zonal', 'legacy', 'exclusive', 'unbound', 'missing', 'disk-1', 'disk-2'];

export function nodesOf(world: string) {
  const shape = record({
    cpu: oneOf('2', '4', '7500m'),
    memory: oneOf('4Gi', '8Gi'),
    pods: oneOf(3, 6, 20, 20),
    gpus: oneIn(2, oneOf('1', '2')),
    zone: oneOf('a', 'a', 'b', 'b', 'c', undefined),
    tier: oneOf('1', '5', '9', 'high', undefined),
    taint: oneIn(
      4,
      record({ key: oneOf('team'), value: oneOf('x', 'y'), effect: oneOf('NoSchedule', 'PreferNoSchedule') }),
    ),
    isCordoned: oneIn(10, oneOf(true)),
  });
  return fc.array(shape, { minLength: 2, maxLength: 4 }).map((shapes) =>
    shapes.map(({ gpus, zone, tier, taint, isCordoned, ...size }, index) => {
      const name = `${world}-${index}`;
      const labels = {
        world,
        tier,
        [`${world}/host`]: name,
        [`${world}/zone`]: zone,
        'topology.kubernetes.io/zone': zone,
      };
      const made = node(name, { ...size, labels, taints: [taint, isCordoned && CORDON].filter(Boolean) });
      made.spec.unschedulable = isCordoned;
      made.status.allocatable['example.com/gpu'] = gpus;
      return made;
    }),
  );
}

const requests = record({
  cpu: oneIn(1, oneOf('50m', '250m', '500m', '1', '2')),
  memory: oneIn(2, oneOf('256Mi', '1Gi', '3Gi')),
});
const resources = fc.oneof(
  { arbitrary: record({ requests }), weight: 8 },
  { arbitrary: record({ limits: requests }), weight: 1 },
  { arbitrary: record({ limits: record({ 'example.com/gpu': oneOf('1', '2') }) }), weight: 1 },
);
const port = record({
  containerPort: oneOf(80),
  hostPort: oneOf(80),
  protocol: oneOf('TCP', 'UDP', undefined),
  hostIP: oneOf('0.0.0.0', '127.0.0.1', '127.0.0.2', undefined),
});

const labelSelector = fc.oneof(
  { arbitrary: record({ matchLabels: record({ app: oneOf(...APPS) }) }), weight: 6 },
  {
    arbitrary: record({
      matchExpressions: some(
        record({ key: oneOf('app'), operator: oneOf('In', 'NotIn'), values: some(oneOf(...APPS)) }),
        1,
      ),
    }),
    weight: 3,
  },
  { arbitrary: oneOf({}, undefined), weight: 1 },
);

const nodeRequirement = fc.oneof(
  record({ key: oneOf('tier'), operator: oneOf('In', 'NotIn'), values: some(oneOf('1', '5', 'high')) }),
  record({ key: oneOf('tier'), operator: oneOf('Gt', 'Lt'), values: oneOf(['5'], ['3']) }),
  record({ key: oneOf('tier'), operator: oneOf('Exists', 'DoesNotExist') }),
);

function interPodRules(world: string) {
  const topologyKey = oneOf(`${world}/host`, `${world}/zone`);
  const withKeys = ({ keys, ...term }: any) => ({ ...term, ...(term.labelSelector && keys) });
  const term = record({
    topologyKey,
    labelSelector,
    namespaces: oneIn(6, oneOf([`${world}-other`], [world, `${world}-other`])),
    namespaceSelector: oneIn(6, oneOf({}, { matchLabels: { side: 'other' } })),
    keys: oneIn(4, oneOf({ matchLabelKeys: ['version'] }, { mismatchLabelKeys: ['version'] })),
  }).map(withKeys);
  const spread = record({
    topologyKey,
    labelSelector,
    maxSkew: oneOf(1, 1, 2),
    whenUnsatisfiable: oneOf('DoNotSchedule'),
    minDomains: oneIn(3, oneOf(2, 3, 5)),
    nodeAffinityPolicy: oneOf('Honor', 'Ignore', undefined),
    nodeTaintsPolicy: oneOf('Honor', 'Ignore', undefined),
    keys: oneIn(4, oneOf({ matchLabelKeys: ['version'] })),
  }).map(withKeys);
  return {
    required: record({ requiredDuringSchedulingIgnoredDuringExecution: some(term) }),
    spreads: fc.uniqueArray(spread, { minLength: 1, maxLength: 2, selector: (each) => each.topologyKey }),
  };
}

export function podIn(world: string) {
  const { required, spreads } = interPodRules(world);
  const nodeTerm = record({
    matchExpressions: oneIn(1, some(nodeRequirement)),
    matchFields: oneIn(
      4,
      some(
        record({
          key: oneOf('metadata.name'),
          operator: oneOf('In', 'NotIn'),
          values: oneOf([`${world}-0`]),
        }),
        1,
      ),
    ),
  });
  const toleration = oneOf(
    { operator: 'Exists' },
    { key: 'team', operator: 'Exists' },
    { key: 'team', value: 'x' },
    { key: 'team', value: 'y', effect: 'NoExecute' },
    { ...CORDON, operator: 'Exists' },
  );
  const named = (prefix: string) => (list: any[] | undefined) =>
    list?.map((each, index) => ({ name: `${prefix}${index}`, image: 'example', ...each }));
  return record({
    apiVersion: oneOf('v1'),
    kind: oneOf('Pod'),
    metadata: record({
      namespace: oneOf(world, world, world, `${world}-other`),
      labels: record({ app: oneOf(...APPS), version: oneOf('1', '2') }),
    }),
    spec: record({
      containers: record({ resources, ports: oneIn(4, some(port, 1)) }).map((one) => named('app')([one])),
      initContainers: oneIn(5, some(record({ resources, restartPolicy: oneOf('Always', undefined) }), 3)).map(
        named('init'),
      ),
      nodeSelector: record({ world: oneOf(world), tier: oneIn(12, oneOf('1', '5')) }),
      tolerations: oneIn(2, some(toleration)),
      affinity: record({
        nodeAffinity: oneIn(
          5,
          record({
            requiredDuringSchedulingIgnoredDuringExecution: record({ nodeSelectorTerms: some(nodeTerm) }),
          }),
        ),
        podAffinity: oneIn(6, required),
        podAntiAffinity: oneIn(6, required),
      }),
      topologySpreadConstraints: oneIn(3, spreads),
      volumes: oneIn(
        4,
        oneOf(...CLAIMS).map((claimName) => [{ name: 'data', persistentVolumeClaim: { claimName } }]),
      ),
    }),
  });
}

/** Volumes for the claims of `CLAIMS` that get bound. Each node can attach one of the two disks. */
export function volumesOf(world: string) {
  const inZone = {
    nodeSelectorTerms: [{ matchExpressions: [{ key: `${world}/zone`, operator: 'In', values: ['a'] }] }],
  };
  const volume = (claim: string, spec = {}, labels?: object) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name: `${world}-${claim}`, labels },
    spec: {
      capacity: { storage: '1Gi' },
      accessModes: [claim === 'exclusive' ? 'ReadWriteOncePod' : 'ReadWriteMany'],
      csi: {
        driver: claim.startsWith('disk') ? 'disks.example.com' : 'files.example.com',
        volumeHandle: `${world}-${claim}`,
      },
      ...spec,
    },
  });
  return [
    ...['anywhere', 'exclusive', 'disk-1', 'disk-2'].map((claim) => volume(claim)),
    volume('zonal', { nodeAffinity: { required: inZone } }),
    volume('legacy', {}, { 'topology.kubernetes.io/zone': 'b__c' }),
  ];
}

export function claim(namespace: string, name: string, spec: object) {
  const wanted = {
    accessModes: ['ReadWriteMany'],
    resources: { requests: { storage: '1Gi' } },
    storageClassName: '',
  };
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { namespace, name },
    spec: { ...wanted, ...spec },
  };
}
