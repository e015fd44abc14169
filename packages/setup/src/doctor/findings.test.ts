import assert from 'node:assert/strict';
import { shippedCrds } from '../crds.ts';
import { judgeRecommender, judgeUpdater } from './activity.ts';
import { judgeVersion } from './cluster.ts';
import { judgeCrd } from './crds.ts';
import { judgeGates } from './gates.ts';
import { judgeFakeNodes, judgeReadiness } from './pods.ts';
import { judgeDeployments } from './rivals.ts';
import { judgeShards } from './shards.ts';
import { hasMalformedUsage } from './usage.ts';

const text = (findings: any[]) =>
  findings.map(({ level, message, cure = '' }) => `${level}: ${message} ${cure}`).join('\n');
const process = (fields: object): any => ({
  maker: 'Snug',
  role: 'updater',
  args: [],
  namespace: 'ops',
  name: 'p',
  pods: [],
  ...fields,
});

describe("the doctor, on a cluster's version", () => {
  for (const [version, level] of [
    ['v1.29.9', 'problem'],
    ['v1.32.1-eks-1', 'note'],
    ['v1.33.0', 'ok'],
  ] as const) {
    it(`${version} is ${level}`, () => assert.equal(judgeVersion(version, 'c').level, level));
  }
});

describe("the doctor, on the VPA's CRD", () => {
  const statusOf = ({ schema }) => schema.openAPIV3Schema.properties.status.properties;
  for (const [name, change, expected] of [
    ['passes the present one', () => {}, /^$/],
    [
      "notes an earlier Snug's",
      (version) => delete statusOf(version).targetName,
      /^note: .* an earlier Snug's. It works, but a VPA that is pointed at another workload .* `snug install`/,
    ],
    [
      "notes upstream's",
      (version) => delete statusOf(version).nodeGroups && delete version.additionalPrinterColumns,
      /^note: .* not Snug's. It works, but .* shows no reason, and a DaemonSet cannot be sized/,
    ],
    [
      'names a field that Snug needs',
      (version) => delete statusOf(version).conditions,
      /^problem: .* drops status.conditions/,
    ],
    ['needs the subresource', (version) => delete version.subresources, /^problem: .* no status subresource/],
  ]) {
    it(name, () => {
      const [shipped] = shippedCrds();
      const installed = structuredClone(shipped);
      change(installed.spec.versions.find(({ served }) => served));
      assert.match(text([judgeCrd(installed, shipped) ?? []].flat()), expected);
    });
  }
});

describe('the doctor, on pods', () => {
  const waiting = (state: object, lastState = {}) => ({
    containerStatuses: [{ state: { waiting: state }, lastState }],
  });
  for (const [title, status, expected] of [
    [
      'a missing Secret',
      waiting({ message: 'secret "snug-redis" not found' }),
      /kubectl -n ops create secret generic snug-redis/,
    ],
    ['a missing image', waiting({ reason: 'ImagePullBackOff' }), /Push the image/],
    ['a crash loop', waiting({ reason: 'CrashLoopBackOff' }), /logs --previous p-1/],
    [
      'a crash loop for lack of memory',
      waiting({ reason: 'CrashLoopBackOff' }, { terminated: { reason: 'OOMKilled' } }),
      /memory limit/,
    ],
    [
      'no room',
      { conditions: [{ type: 'PodScheduled', status: 'False', message: 'Insufficient cpu' }] },
      /Insufficient cpu/,
    ],
  ] as const) {
    it(`names ${title}`, () => {
      assert.match(
        text([judgeReadiness(process({ pods: [{ metadata: { name: 'p-1' }, status }] }))]),
        expected,
      );
    });
  }

  const ready = { metadata: { name: 'p-0' }, status: { conditions: [{ type: 'Ready', status: 'True' }] } };
  const fresh = (state: object) => ({ metadata: { name: 'p-1' }, status: waiting(state) });
  for (const [title, fields, level] of [
    ['whose new pod is starting', { pods: [ready, fresh({ reason: 'ContainerCreating' })] }, 'note'],
    ['whose old pod has yet to go', { pods: [ready, ready] }, 'note'],
    ['whose image is missing', { pods: [ready, fresh({ reason: 'ErrImagePull' })] }, 'problem'],
    ['that has stalled', { pods: [ready, fresh({})], hasStalled: true }, 'problem'],
  ] as const) {
    it(`gives a ${level} for a rollout ${title}`, () =>
      assert.equal(judgeReadiness(process({ ...fields, hasOldPods: true }))?.level, level));
  }

  it('tells a mixed cluster to move the pods, and not to give them up', () => {
    const on = (nodeName: string) => [process({ pods: [{ spec: { nodeName } }] })];
    const census = { fakeNames: new Set(['fake']), realCount: 1 };
    assert.match(text(judgeFakeNodes(on('fake'), census)), /node selector/);
    assert.deepEqual(judgeFakeNodes(on('real'), census), []);
  });
});

describe('the doctor, on two Deployments', () => {
  const only = (namespace: string) => ({ args: [`--vpa-object-namespace=${namespace}`] });
  for (const [title, first, second, clashes] of [
    ['two updaters', {}, {}, true],
    ['an updater and a recommender', {}, { role: 'recommender' }, false],
    ['an updater in a dry run', { args: ['--dry-run'] }, {}, false],
    [
      'recommenders of one name',
      { role: 'recommender', args: ['--recommender-name=default'] },
      { role: 'recommender' },
      true,
    ],
    [
      'recommenders of two names',
      { role: 'recommender', args: ['--recommender-name=snug'] },
      { role: 'recommender' },
      false,
    ],
    ['a namespace each', only('a'), only('b'), false],
    ['one namespace that the other also serves', only('a'), {}, true],
    [
      'one namespace that the other ignores',
      only('a'),
      { args: ['--ignored-vpa-object-namespaces=b,a'] },
      false,
    ],
  ] as const) {
    it(`${title}: ${clashes ? 'a clash' : 'fine'}`, () => {
      assert.equal(
        judgeDeployments([process(first), process({ maker: 'upstream', ...second })]).length,
        Number(clashes),
      );
    });
  }
});

describe('the doctor, on what the processes leave behind', () => {
  const createdAt = '2026-01-01T00:00:00Z';
  const after = (minutes: number) => Date.parse(createdAt) + minutes * 60_000;
  const untouched = (spec: object) => [
    { metadata: { namespace: 'shop', name: 'web', creationTimestamp: createdAt }, spec },
  ];

  it('gives a new VPA time, then names the recommender that it asks for', () => {
    const traces = { vpas: untouched({ recommenders: [{ name: 'frugal' }] }), lease: undefined };
    assert.match(text(judgeRecommender({ ...traces, nowMs: after(1) })), /^note/);
    assert.match(
      text(judgeRecommender({ ...traces, nowMs: after(3) })),
      /^problem.*shop\/web.*--recommender-name=frugal/,
    );
  });

  it('notes a VPA whose latest spec no recommender has seen', () => {
    const status = {
      observedGeneration: 1,
      conditions: [{ type: 'RecommendationProvided', status: 'True' }],
    };
    const textAt = (generation: number) => {
      const vpas = [{ metadata: { namespace: 'shop', name: 'web', generation }, spec: {}, status }];
      return text(judgeRecommender({ vpas, lease: undefined, nowMs: after(3) }));
    };
    assert.match(textAt(2), /note: No recommender has looked at shop\/web since its spec changed/);
    assert.doesNotMatch(textAt(1), /note/);
  });

  it('notes a policy that keeps OOM kills going, and a setting that is ignored', () => {
    const vpas = [
      ['cured', 'OutOfMemory', 'RaisedAfterOOM'],
      ['capped', 'OutOfMemory', 'MaxAllowedCausesOOM'],
      ['mistyped', 'ConfigIgnored', 'SettingIgnored'],
    ].map(([name, type, reason]) => ({
      metadata: { namespace: 'shop', name },
      spec: {},
      status: {
        conditions: [
          { type: 'RecommendationProvided', status: 'True' },
          { type, status: 'True', reason },
        ],
      },
    }));
    assert.match(
      text(judgeRecommender({ vpas, lease: undefined, nowMs: after(3) })),
      /^ok.*\nnote: .*cured in shop\/capped\..*\nnote: .*ignored in shop\/mistyped\./,
    );
  });

  for (const [lack, expected] of [
    ['FetchingHistory', /^problem: It lacks history from Prometheus for shop\/web/],
    ['UsageUnavailable', /^problem: It lacks usage for shop\/web/],
  ]) {
    it(`finds a problem in ${lack}`, () => {
      const conditions = ['RecommendationProvided', lack].map((type) => ({
        type,
        status: 'True',
      }));
      const vpas = [{ metadata: { namespace: 'shop', name: 'web' }, spec: {}, status: { conditions } }];
      assert.match(text(judgeRecommender({ vpas, lease: undefined, nowMs: after(3) })), expected);
    });
  }

  it('misses the updater only where the mode needs one', () => {
    const inMode = (updateMode: string) => ({
      vpas: untouched({ updatePolicy: { updateMode } }),
      lease: undefined,
      nowMs: after(3),
    });
    assert.match(text(judgeUpdater(inMode('Recreate'))), /^problem: No updater/);
    assert.match(text(judgeUpdater(inMode('Off'))), /^ok/);
  });

  it('notes the obstacles that need a person, by reason', () => {
    const vpas = ['ReplacementNotReady', 'Updating', 'Paused', 'NoRoom', 'ReplacementNotReady'].map(
      (reason, index) => ({
        metadata: { namespace: 'shop', name: `v${index}` },
        spec: {},
        status: { conditions: [{ type: 'Settled', status: 'False', reason }] },
      }),
    );
    assert.deepEqual(
      judgeUpdater({ vpas, lease: undefined, nowMs: after(3) }).map(
        ({ level, message }) => `${level}: ${message}`,
      ),
      [
        'ok: VPAs with nothing left to do: 0 of 5. `kubectl get vpa -A -o wide` says what the others wait for.',
        'note: ReplacementNotReady holds back shop/v0, shop/v4.',
        'note: NoRoom holds back shop/v3.',
      ],
    );
  });

  it('sees a leader that has died', () => {
    const lease = { metadata: { name: 'vpa-updater' }, spec: { holderIdentity: 'a', renewTime: createdAt } };
    assert.match(text(judgeUpdater({ vpas: [], lease, nowMs: after(0.5) })), /^ok/);
    assert.match(text(judgeUpdater({ vpas: [], lease, nowMs: after(5) })), /^problem: It has stopped/);
  });
});

describe('the doctor, on usage annotations', () => {
  for (const [title, memory, nodeName, phase, isFlagged] of [
    ['passes a quantity', '380Mi', 'fake', 'Running', false],
    ['flags what is no quantity', '380MB', 'fake', 'Running', true],
    ['flags thousandths of a byte', '380m', 'fake', 'Running', true],
    ['passes over a real node, where they do not count', '380MB', 'real', 'Running', false],
    ['passes over a finished pod', '380MB', 'fake', 'Succeeded', false],
  ] as const) {
    it(title, () => {
      const metadata = { name: 'p', annotations: { 'kwok.x-k8s.io/usage-memory': memory } };
      const pod = { metadata, spec: { nodeName, containers: [] }, status: { phase } };
      assert.equal(hasMalformedUsage(pod, new Set(['fake'])), isFlagged);
    });
  }
});

describe('the doctor, on the gate for sidecars', () => {
  for (const [updater, admission, isProblem] of [
    ['--feature-gates=NativeSidecar=true', '', true],
    ['--feature-gates AllAlpha=true', '--feature-gates=AllAlpha=true,NativeSidecar=false', true],
    ['--feature-gates=NativeSidecar=true', '--feature-gates=AllAlpha=true', false],
    ['--feature-gates=InPlace=true', '', false],
  ]) {
    it(`${isProblem ? 'faults' : 'passes'} an updater with ${updater} beside admission with ${admission || 'none'}`, () => {
      const processes = Object.entries({ updater, admission }).map(([role, args]) =>
        process({ role, args: args.split(' ') }),
      );
      assert.equal(judgeGates(processes).length, Number(isProblem));
    });
  }
});

describe('the doctor, on shards', () => {
  const ago = (seconds) => new Date(1e9 - seconds * 1000).toISOString();
  const lease = (name, ageSeconds, silentSeconds = 1, holderIdentity = 'a') => ({
    metadata: { name, creationTimestamp: ago(ageSeconds) },
    spec: { holderIdentity, leaseDurationSeconds: 15, renewTime: ago(silentSeconds) },
  });
  const shards = (count, ...rest) =>
    Array.from({ length: count }, (_, index) => lease(`r-shard-${index}`, 600, ...rest));

  for (const [name, leases, expected] of [
    ['passes all sixteen', [lease('r-member-a', 600), ...shards(16)], /^$/],
    ['and a handover', [lease('r-member-a', 600), ...shards(16, 1, '')], /^$/],
    ['and a replica that has just started', [lease('r-member-a', 5)], /^$/],
    ['and those left after sharding was switched off', shards(16, 500, ''), /^$/],
    [
      'counts those that were never made',
      [lease('r-member-a', 600), ...shards(9)],
      /^problem: 7 of its 16 shards/,
    ],
    ['and those that nobody renews', [lease('r-member-a', 600), ...shards(16, 90)], /^problem: 16 of/],
  ]) {
    it(name, () => assert.match(text(judgeShards(leases, 1e9)), expected));
  }
});
