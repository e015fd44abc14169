import assert from 'node:assert/strict';
import { formatBackOff } from '../holds/index.ts';
import {
  ago,
  NOW,
  outcomes,
  pendingPod,
  plan,
  pod,
  pods,
  vpa,
} from '../../../../test/fixtures/updates-examples.ts';
import { standingRefusals } from './refused-sizes.ts';

const [EVICT, RESIZE] = ['evict BelowLowerBound', 'resize BelowLowerBound'];
const [TURN, ROLLOUT] = ['wait ToleranceReached', 'wait RolloutInProgress'];
const DEFERRED = 'wait ResizeDeferred';
const NO_START = 'wait ReplacementWouldNotStart';
const inPlace = (options) => vpa({ mode: 'InPlaceOrRecreate', ...options });
const RESTARTS = {
  container: { resizePolicy: [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }] },
};
const sized = (name, options) => pod(name, { requests: { cpu: '300m' }, ...options });
const down = (options) => sized('down', { ready: false, ageSeconds: 30, ...options });
const waiting = (reason, status) => ({ containerStatus: { state: { waiting: { reason } }, ...status } });

function table(rows) {
  for (const [name, given, expected] of rows)
    it(name, () => assert.deepEqual(outcomes(given).slice(0, expected.length), expected));
}

describe('growth beside a pod that is down', () => {
  const beside = (sibling, options?) => ({ vpa: inPlace(), pods: [pod('a', options), sibling] });
  const resizedAgo = (seconds) => ({ 'snug.vpa/resized-at': ago(seconds) });
  table([
    ['goes past the tolerance', beside(down()), [RESIZE]],
    [
      'one pod at a time',
      { vpa: inPlace(), pods: [...pods(2), down()], settings: { evictionTolerance: 0 } },
      [RESIZE, TURN],
    ],
    ['but not by a restart', beside(down(), RESTARTS), [TURN]],
    ['nor as a shrink', beside(down(), { requests: { cpu: '4' } }), [TURN]],
    ['nor while a pod lacks a node', beside(pendingPod('p', { cpu: '300m' })), [TURN]],
    ['nor while one is missing', { vpa: inPlace(), pods: pods(1), replicas: 2 }, [TURN]],
    ['nor if that pod went down after its resize', beside(down({ annotations: resizedAgo(35) })), [TURN]],
    ['unless that is long ago', beside(down({ ageSeconds: 900, annotations: resizedAgo(905) })), [RESIZE]],
    ['or it was down before', beside(down({ annotations: resizedAgo(5) })), [RESIZE]],
  ]);
});

describe('a deferred resize that would restart its pod', () => {
  const deferred = (options, name = 'a') =>
    sized(name, {
      annotations: { 'snug.vpa/resized-at': ago(10) },
      containerStatus: { resources: { requests: { cpu: '100m' } } },
      conditions: [
        { type: 'PodResizePending', status: 'True', reason: 'Deferred', lastTransitionTime: ago(10) },
      ],
      ...options,
    });
  const beside = (...others) => ({ vpa: inPlace(), replicas: 2, pods: [deferred(RESTARTS), ...others] });
  const ofFour = (...others) => ({ ...beside(deferred(RESTARTS, 'b'), ...others), replicas: 4 });
  table([
    ['stays while its sibling serves', beside(sized('b')), [DEFERRED]],
    ['is taken back when that goes', beside(), ['resize ResizeWithdrawn']],
    [
      'but not again while that is refused',
      {
        ...beside(),
        setbacks: [['a', { reason: 'ResizeRefused', change: 'app: cpu 100m to 300m', untilMs: NOW + 1 }]],
      },
      [DEFERRED],
    ],
    [
      'whatever became of another size',
      { ...beside(), setbacks: [['a', { reason: 'SizeDenied', change: 'other', untilMs: NOW + 1 }]] },
      ['resize ResizeWithdrawn'],
    ],
    ['is taken back too when that is unready', beside(down()), ['resize ResizeWithdrawn']],
    [
      'and when a node of the workload is cordoned',
      { ...beside(sized('b')), cordonedAtMs: () => NOW },
      ['resize ResizeWithdrawn'],
    ],
    [
      'stays beside another while both fit the tolerance',
      ofFour(sized('c'), sized('d')),
      [DEFERRED, DEFERRED],
    ],
    ['and is taken back once they do not', ofFour(sized('c')), ['resize ResizeWithdrawn']],
    [
      'holds up a neighbour that an HPA may leave it alone with',
      {
        vpa: inPlace(),
        owner: { ordinals: { start: 0, isOrdered: false } },
        leastReplicasOf: () => 2,
        pods: [deferred(RESTARTS, 'web-0'), pod('web-1', RESTARTS), sized('web-2'), sized('web-3')],
      },
      [DEFERRED, TURN],
    ],
    ['and is not asked for again meanwhile', { ...beside(), pods: [pod('a', RESTARTS), down()] }, [TURN]],
    ['unlike one that restarts nothing', { ...beside(), pods: [deferred(), down()] }, [DEFERRED]],
  ]);
});

describe('a container that cannot start', () => {
  const beside = (...others) => ({ pods: [...pods(4), ...others] });
  const blocked = down(waiting('CreateContainerConfigError'));
  const metadata = {
    ownerReferences: [{ apiVersion: 'apps/v1', kind: 'DaemonSet', uid: 'web', controller: true }],
  };
  const daemons = (ageSeconds, reason = 'ImagePullBackOff') => ({
    pods: [...pods(4, { metadata, ageSeconds: 90_000 }), down({ metadata, ageSeconds, ...waiting(reason) })],
  });
  const restarted = { lastState: { terminated: { finishedAt: ago(5) } } };
  table([
    ['keeps its siblings from being evicted', beside(blocked), Array(4).fill(NO_START)],
    ['and itself', { pods: pods(2, { ready: false, ...waiting('ErrImagePull') }) }, [NO_START, NO_START]],
    ['and from a restart', { vpa: inPlace(), pods: [...pods(4, RESTARTS), blocked] }, [NO_START]],
    ['but not from another resize', { ...beside(blocked), vpa: inPlace() }, [RESIZE]],
    ['until a newer pod is Ready', beside(blocked, sized('new', { ageSeconds: 10 })), [EVICT]],
    [
      'which goes by its last run',
      beside(down({ ageSeconds: 900, ...waiting('ImagePullBackOff', restarted) })),
      [NO_START],
    ],
    ['in a DaemonSet, for a day', daemons(86_399), [NO_START]],
    ['and no longer', daemons(86_400), [EVICT]],
    ['unless no node is to blame', daemons(86_400, 'CreateContainerConfigError'), [NO_START]],
    ['unlike one that is only starting', beside(down(waiting('ContainerCreating'))), [EVICT]],
  ]);
});

describe('a replacement that has not got Ready by the end of its back-off', () => {
  const backOff = { reason: 'ReplacementNotReady', message: 'No.', failures: 1 };
  const note = formatBackOff({ ...backOff, sinceMs: NOW - 20_000, untilMs: NOW - 1 });
  const beside = (...others) => ({
    vpa: vpa({ annotations: { 'snug.vpa/back-off': note } }),
    pods: [...pods(5), ...others],
  });
  table([
    ['costs no Ready pod', beside(down()), Array(5).fill('wait ReplacementNotReady')],
    [
      'nor while it is Ready for less than minReadySeconds',
      { ...beside(sized('flaps', { ageSeconds: 30 })), owner: { minReadySeconds: 40 } },
      ['wait ReplacementNotReady'],
    ],
    ['until a newer one is Ready', beside(down(), sized('new', { ageSeconds: 10 })), [EVICT]],
    ['unlike an old pod that is down', beside(down({ ageSeconds: 900 })), [EVICT]],
  ]);
});

describe('a rollout that is', () => {
  const deployment = { kind: 'Deployment', replicas: 4, isPaused: true };
  const paused = (ofOld, ...others) => ({
    ownersOf: () => [{ kind: 'ReplicaSet', replicas: ofOld }, deployment],
    pods: [...pods(ofOld), ...others],
  });
  const withNewPod = (ageSeconds, options?) => ({
    owner: { rollingOut: true, replicas: 2 },
    vpa: inPlace(),
    pods: [...pods(2, { ageSeconds: 9000, ...options }), down({ ageSeconds, owner: 'web-2' })],
  });
  table([
    ['paused midway lets no pod be evicted', paused(2), [ROLLOUT, ROLLOUT]],
    ['paused with only a surge does so too', paused(4, down({ owner: 'web-2' })), [ROLLOUT]],
    ['paused before it began holds nothing back', paused(4), [EVICT]],
    ['paused lets pods grow in place', { ...paused(2), vpa: inPlace() }, [RESIZE, ROLLOUT]],
    ['stuck does so too', withNewPod(900), [RESIZE, ROLLOUT]],
    [
      'stuck stays so when an old pod is made again',
      { ...withNewPod(900), pods: [...pods(2), down({ ageSeconds: 900, owner: 'web-2' })] },
      [RESIZE],
    ],
    ['stuck lets none shrink', withNewPod(900, { requests: { cpu: '4' } }), [ROLLOUT]],
    ['stuck lets none restart', withNewPod(900, RESTARTS), [ROLLOUT]],
    [
      'stuck evicts none that cannot be resized',
      withNewPod(900, { spec: { os: { name: 'windows' }, nodeName: 'n' } }),
      [ROLLOUT],
    ],
    [
      'within minReadySeconds lets none grow',
      {
        vpa: inPlace(),
        owner: { rollingOut: true, replicas: 2, minReadySeconds: 900 },
        pods: [...pods(2, { ageSeconds: 9000 }), sized('new', { ageSeconds: 700, owner: 'web-2' })],
      },
      [ROLLOUT],
    ],
    ['under way lets none grow', withNewPod(30), [ROLLOUT]],
  ]);
});

describe("a pod whose node's group has no figures", () => {
  const inGroups = (values, nodeLabels = { pool: 'new' }) => {
    const { status, ...rest } = vpa();
    const groups = values.map((value) => ({ value, ...status.recommendation }));
    const nodeGroups = { label: 'pool', groups };
    return {
      vpa: { ...rest, status: { ...status, nodeGroups } },
      sizingContextOf: () => ({ gates: {}, nodeLabels }),
    };
  };
  table([
    ['keeps its size', inGroups(['old']), ['wait AwaitingNodeGroup']],
    ['until it has', inGroups(['old', 'new']), [EVICT]],
    ['unless the node has no label', inGroups(['old'], {}), [EVICT]],
    ['or there are too many groups', inGroups(Array.from({ length: 20 }, (_, index) => `${index}`)), [EVICT]],
  ]);
});

describe('a change that grows CPU and cuts memory', () => {
  const [from, to] = [
    { cpu: '100m', memory: '2Gi' },
    { cpu: '300m', memory: '1Gi' },
  ];
  for (const [name, sibling, owner] of [
    ['beside a pod that is down', {}, {}],
    ['in a stuck rollout', { owner: 'web-2', ageSeconds: 900 }, { rollingOut: true, replicas: 1 }],
  ]) {
    it(`makes the growth alone ${name}`, () => {
      const all = [
        pod('a', { requests: from, limits: { memory: '2Gi' } }),
        down({ requests: to, ...sibling }),
      ];
      const [{ kind, message }] = plan({ vpa: inPlace({ target: to }), pods: all, owner }).verdicts;
      assert.deepEqual([kind, message], ['resize', 'app: cpu 100m to 300m']);
    });
  }

  it('asks for neither again once the whole and the growth alone have been refused', () => {
    const given = {
      vpa: inPlace({ target: to }),
      pods: [pod('a', { requests: from }), down({ requests: to })],
    };
    const settings = { inPlaceSkipsTolerance: true };
    const asked = [];
    for (let last; asked.length < 5;) {
      const [{ kind, message }] = plan({ ...given, settings, setbacks: last && [['a', last]] }).verdicts;
      if (kind !== 'resize') break;
      asked.push(message);
      const earlier = last && standingRefusals(last, NOW);
      last = { reason: 'ResizeRefused', message: 'No.', change: message, untilMs: NOW + 1, earlier };
    }
    assert.deepEqual(asked, ['app: cpu 100m to 300m, memory 2Gi to 1Gi', 'app: cpu 100m to 300m']);
  });
});

describe('growth that a cap on limits turns into a cut', () => {
  it('is left out, and the rest is made', () => {
    const target = { cpu: '300m', memory: '1Gi' };
    const own = pod('a', { requests: { cpu: '100m', memory: '500Mi' }, limits: { cpu: '1' } });
    const given = inPlace({ target, annotations: { 'snug.vpa/max-limits': 'cpu=500m' } });
    const [{ kind, message }] = plan({ vpa: given, pods: [own, down({ requests: target })] }).verdicts;
    assert.deepEqual([kind, message], ['resize', 'app: memory 500Mi to 1Gi']);
  });
});

describe('a node that is tainted for removal', () => {
  const tainted = (minutes) => ({ isDraining: () => true, drainedSinceMs: () => NOW - minutes * 60_000 });
  table([
    ['counts as being drained', tainted(59), ['wait NodeDraining']],
    ['for an hour, as the autoscaler may have died', tainted(60), [EVICT]],
  ]);
});

describe('a cordoned node', () => {
  const cordoned = (seconds) => ({ cordonedAtMs: () => NOW - seconds * 1000 });
  table([
    ['counts as being drained', cordoned(599), ['wait NodeDraining']],
    ['for ten minutes', cordoned(600), [EVICT]],
    [
      'also for a restart',
      { ...cordoned(1), vpa: inPlace(), pods: pods(2, RESTARTS) },
      ['wait NodeDraining'],
    ],
    ['but for no other resize', { ...cordoned(1), vpa: inPlace() }, [RESIZE]],
  ]);
});
