import assert from 'node:assert/strict';
import { NO_GATES } from '../api/index.ts';
import {
  oomKilled,
  outcomes,
  pendingPod,
  plan,
  pod,
  pods,
  vpa,
} from '../../../../test/fixtures/updates-examples.ts';
import { sizePod } from '../sizing/index.ts';
import { headlineOf } from './index.ts';

const EVICT = 'evict BelowLowerBound';
const quotaOf = (key, hard, used) => ({
  metadata: { name: 'compute' },
  status: { hard: { [key]: hard }, used: { [key]: used } },
});

describe('a replacement', () => {
  const ranged = (item) => ({
    limitRanges: [{ metadata: { name: 'usual' }, spec: { limits: [{ type: 'Container', ...item }] } }],
  });
  for (const mode of ['Recreate', 'InPlaceOrRecreate']) {
    for (const [name, context, annotations] of [
      ["a later LimitRange's maximum", ranged({ max: { memory: '1Gi' } }), undefined],
      ['max-limits', {}, { 'snug.vpa/max-limits': 'memory=1Gi' }],
    ]) {
      it(`gets no less memory than it needs from ${name}, in ${mode}`, () => {
        const verdictAt = (memory) =>
          plan({
            vpa: vpa({ mode, target: { memory }, annotations }),
            pods: pods(2, { requests: { memory: '4Gi' }, limits: { memory: '4Gi' } }),
            sizingContextOf: () => ({ gates: NO_GATES, ...context }),
          }).verdicts[0];
        assert.equal(verdictAt('1Gi').reason, 'AboveUpperBound');
        assert.equal(verdictAt('3Gi').reason, 'ReplacementTooSmall');
        assert.match(verdictAt('3Gi').message, /limit of 4Gi, and would get one of 1Gi where it needs 3Gi: /);
      });
    }
  }

  for (const [name, limit, expected] of [
    ['may not lose part of a memory limit that is no longer managed', '300Mi', 'wait ReplacementTooSmall'],
    ['may keep one', '1200Mi', EVICT],
    ['may have none', undefined, EVICT],
  ]) {
    it(name, () => {
      const resources = { requests: { cpu: '100m' }, limits: limit && { memory: limit } };
      const template = { containers: [{ name: 'app', resources }] };
      const given = {
        pods: pods(2, { requests: { cpu: '100m' }, limits: { memory: '1200Mi' } }),
        sizingContextOf: () => ({ gates: NO_GATES, template }),
      };
      assert.equal(outcomes(given)[0], expected);
    });
  }

  for (const [name, { cpu = '3', isClosed = true, options }, expected] of [
    ['may not lose CPU that only its cordoned node has room for', {}, 'wait ReplacementTooSmall'],
    ['unless it needs no more', { cpu: '2' }, 'evict AboveUpperBound'],
    ['or its node is open, and too small for the memory', { isClosed: false }, EVICT],
    ['or it was OOM-killed', { options: oomKilled() }, 'evict OutOfMemory'],
  ]) {
    it(name, () => {
      const nodeRooms = [{ name: 'small', cpu: 2000, memory: 2 ** 33 }];
      const closedNodeRoom = isClosed ? { ...nodeRooms[0], name: 'large', cpu: 8000 } : undefined;
      const given = {
        vpa: vpa({ target: { cpu, memory: '1Gi' } }),
        pods: pods(2, { requests: { cpu: '3', memory: '500Mi' }, ...options }),
        sizingContextOf: () => ({
          gates: NO_GATES,
          nodeRooms,
          closedNodeRoom,
          template: { containers: [{ name: 'app', resources: { requests: { cpu: '100m' } } }] },
        }),
      };
      assert.equal(outcomes(given)[0], expected);
    });
  }

  it('is known to be refused without a limit, under a later ratio', () => {
    const sizingContextOf = () => ({ gates: NO_GATES, ...ranged({ maxLimitRequestRatio: { cpu: '4' } }) });
    assert.equal(outcomes({ sizingContextOf })[0], 'wait ReplacementWouldBeRefused');
  });

  it("does not count on the old pod's quota, where the owner states no replicas", () => {
    const quotas = [quotaOf('requests.cpu', '4800m', '3500m')];
    const [{ message }] = plan({
      vpa: vpa({ target: { cpu: '3' } }),
      pods: pods(2, { requests: { cpu: '500m' } }),
      sizingContextOf: () => ({ gates: NO_GATES, quotas }),
    }).verdicts;
    assert.equal(message, 'app: cpu 500m to 1.3');
  });

  it("may not be cut to a LimitRange's default limit, which came after the pod", () => {
    const limitRanges = [
      {
        metadata: { name: 'usual' },
        spec: { limits: [{ type: 'Container', default: { memory: '512Mi' } }] },
      },
    ];
    const resourcePolicy = { containerPolicies: [{ containerName: '*', controlledValues: 'RequestsOnly' }] };
    const template = { containers: [{ name: 'app', resources: { requests: { memory: '256Mi' } } }] };
    const outcomeAt = (memory, request = '2Gi', context = {}) =>
      outcomes({
        vpa: vpa({ target: { memory }, spec: { resourcePolicy } }),
        pods: pods(2, { requests: { memory: request } }),
        sizingContextOf: () => ({ gates: NO_GATES, limitRanges, template, ...context }),
      })[0];
    assert.deepEqual(
      [outcomeAt('2Gi'), outcomeAt('400Mi')],
      ['wait ReplacementTooSmall', 'evict AboveUpperBound'],
    );
    assert.equal(outcomeAt('2Gi', '256Mi'), 'wait ReplacementTooSmall');
    const quotas = [quotaOf('requests.memory', '700Mi', '512Mi')];
    assert.equal(outcomeAt('2Gi', '256Mi', { quotas }), 'wait ReplacementTooSmall');
    assert.equal(outcomeAt('520Mi', '256Mi'), EVICT);
    assert.equal(outcomeAt('560Mi', '560Mi'), 'wait ReplacementTooSmall');
  });

  for (const mode of ['Recreate', 'InPlaceOrRecreate']) {
    for (const [resource, limit, needed] of [
      ['memory', '512Mi', '2Gi'],
      ['cpu', '200m', '2'],
    ]) {
      it(`keeps a pod at its target out of a later default limit on ${resource}, in ${mode}`, () => {
        const limits = [{ type: 'Container', default: { [resource]: limit } }];
        const resourcePolicy = {
          containerPolicies: [{ containerName: '*', controlledValues: 'RequestsOnly' }],
        };
        const [outcome] = outcomes({
          vpa: vpa({ mode, target: { [resource]: needed }, spec: { resourcePolicy } }),
          pods: pods(2, { requests: { [resource]: needed } }),
          sizingContextOf: () => ({
            gates: NO_GATES,
            limitRanges: [{ metadata: { name: 'usual' }, spec: { limits } }],
            template: { containers: [{ name: 'app', resources: { requests: { [resource]: limit } } }] },
          }),
        });
        assert.equal(outcome, 'wait ReplacementTooSmall');
      });
    }
  }

  for (const [mode, goes] of [
    ['Recreate', 'evict'],
    ['InPlaceOrRecreate', 'resize'],
  ]) {
    for (const [name, limits, uncapped, expected] of [
      [
        'gets no first memory limit that maxAllowed keeps below its need',
        undefined,
        { memory: '2Gi' },
        'wait',
      ],
      ['gets one that covers its need', undefined, { memory: '1Gi' }, goes],
      ['gets a first CPU limit that maxAllowed keeps low', undefined, { cpu: '4' }, goes],
      ['follows maxAllowed with a limit of its own', { memory: '1Gi' }, { memory: '2Gi' }, goes],
    ]) {
      it(`${name}, in ${mode}`, () => {
        const target = { cpu: '300m', memory: '512Mi' };
        const recommendations = [
          { containerName: 'app', target, lowerBound: target, uncappedTarget: { ...target, ...uncapped } },
        ];
        const resourcePolicy = { containerPolicies: [{ containerName: '*', maxAllowed: target }] };
        const [outcome] = outcomes({
          vpa: vpa({ mode, recommendations, spec: { resourcePolicy } }),
          pods: pods(2, { requests: { cpu: '100m', memory: '256Mi' }, limits }),
          sizingContextOf: () => ({
            gates: NO_GATES,
            ...ranged({ default: { cpu: '200m', memory: '512Mi' } }),
          }),
        });
        assert.equal(
          outcome,
          `${expected} ${expected === 'wait' ? 'ReplacementTooSmall' : 'BelowLowerBound'}`,
        );
      });
    }
  }

  for (const [name, target, given, expected] of [
    ['cures a pod that is down', { memory: '1200Mi' }, oomKilled(), 'resize OutOfMemory'],
    ['unless the limit is too low for that', { memory: '2Gi' }, oomKilled(), 'wait ReplacementTooSmall'],
    ['lets memory grow at the cost of CPU', { cpu: '2', memory: '900Mi' }, {}, 'resize BelowLowerBound'],
    [
      'gives back CPU that is far above the target',
      { cpu: '1010m' },
      { requests: { cpu: '8', memory: '128Mi' } },
      'resize AboveUpperBound',
    ],
  ]) {
    it(`under a later default limit, ${name}`, () => {
      const limits = [{ type: 'Container', default: { cpu: '1', memory: '1Gi' } }];
      const resourcePolicy = {
        containerPolicies: [{ containerName: '*', controlledValues: 'RequestsOnly' }],
      };
      const [outcome] = outcomes({
        vpa: vpa({ mode: 'InPlaceOrRecreate', target, spec: { resourcePolicy } }),
        pods: pods(2, { requests: { cpu: '100m', memory: '128Mi' }, ...given }),
        sizingContextOf: () => ({
          gates: NO_GATES,
          limitRanges: [{ metadata: { name: 'usual' }, spec: { limits } }],
        }),
      });
      assert.equal(outcome, expected);
    });
  }

  for (const [name, resource, isHeld, expected] of [
    ['gets no lower memory limit than it needs', 'memory', false, 'wait ReplacementTooSmall'],
    ['though an HPA holds that', 'memory', true, 'wait ReplacementTooSmall'],
    ['may get a lower CPU limit that an HPA answers', 'cpu', true, 'evict AboveUpperBound'],
  ]) {
    it(name, () => {
      const [small, large] = [
        { cpu: '200m', memory: '256Mi' },
        { cpu: '2', memory: '2Gi' },
      ];
      const resources = { requests: small, limits: { ...large, [resource]: small[resource] } };
      const resourcePolicy = {
        containerPolicies: [{ containerName: '*', controlledValues: 'RequestsOnly' }],
      };
      const [outcome] = outcomes({
        vpa: vpa({ target: { ...small, [resource]: large[resource] }, spec: { resourcePolicy } }),
        pods: pods(2, { requests: large, limits: large }),
        sizingContextOf: () => ({
          gates: NO_GATES,
          template: { containers: [{ name: 'app', resources }] },
          utilisationMetrics: isHeld ? [{ hpaName: 'web', resource }] : [],
        }),
      });
      assert.equal(outcome, expected);
    });
  }

  for (const [name, limits, options, target, expected] of [
    [
      'added, so it cures no OOM kill',
      undefined,
      oomKilled(),
      { cpu: '101m', memory: '256Mi' },
      'keep UpToDate',
    ],
    ['raised, so it is not too small', { memory: '256Mi' }, {}, { cpu: '2', memory: '600Mi' }, EVICT],
  ]) {
    it(`gets the limit again that a later webhook ${name}`, () => {
      const requests = { cpu: '100m', memory: '256Mi' };
      const containers = { app: { submitted: { requests, limits }, written: { requests } } };
      const annotations = { 'snug.vpa/sized': JSON.stringify({ version: 1, vpa: 'web', containers }) };
      const resourcePolicy = {
        containerPolicies: [{ containerName: '*', controlledValues: 'RequestsOnly' }],
      };
      const lowerBound = { cpu: limits ? '1' : '50m', memory: '100Mi' };
      const running = pods(2, Object.assign({ requests, limits: { memory: '1Gi' }, annotations }, options));
      assert.equal(
        outcomes({ vpa: vpa({ target, lowerBound, spec: { resourcePolicy } }), pods: running })[0],
        expected,
      );
    });
  }

  it('cures an OOM kill by having no limit', () => {
    const memory = { memory: '256Mi' };
    const [outcome] = outcomes({
      vpa: vpa({ target: { memory: '300Mi' }, lowerBound: { memory: '200Mi' } }),
      pods: pods(2, { requests: memory, limits: memory, ...oomKilled() }),
      sizingContextOf: () => ({ gates: NO_GATES, template: { containers: [{ name: 'app' }] } }),
    });
    assert.equal(outcome, 'evict OutOfMemory');
  });

  it('is not said to be at its target where a quota holds it below', () => {
    const quotas = [quotaOf('requests.cpu', '200m', '200m')];
    const held = plan({ pods: pods(2), sizingContextOf: () => ({ gates: NO_GATES, quotas }) });
    for (const { reason, message } of [held.verdicts[0], headlineOf(held)])
      assert.match(`${reason}: ${message}`, /^UpToDate: .* as a cap allows/);
  });

  it("names a default limit that is below the template's request", () => {
    const limits = [{ type: 'Container', default: { cpu: '50m' } }];
    const limitRanges = [{ metadata: { name: 'usual' }, spec: { limits } }];
    const [{ message }] = plan({
      pods: pods(2),
      sizingContextOf: () => ({ gates: NO_GATES, limitRanges }),
    }).verdicts;
    assert.match(message, /refused: its cpu .* LimitRange's default/);
  });

  for (const [creationFailure, expected] of [
    ['serviceaccount "web" not found', 'wait ReplacementWouldBeRefused'],
    ['exceeded quota: compute', EVICT],
  ]) {
    it(`of a controller that reports "${creationFailure}" leads to ${expected}`, () =>
      assert.equal(outcomes({ pods: pods(5), replicas: 6, owner: { creationFailure } })[0], expected));
  }

  it('is not held up by a report that is left over from before all pods were there', () =>
    assert.equal(outcomes({ pods: pods(6), owner: { creationFailure: 'no longer so' } })[0], EVICT));

  for (const mode of ['Recreate', 'InPlaceOrRecreate']) {
    it(`rescues a Pending pod that is at its target and larger than every node, in ${mode}`, () => {
      const template = { containers: [{ name: 'app', resources: { requests: { cpu: '1' } } }] };
      const nodeRooms = [{ name: 'largest', cpu: 32_000, memory: 2 ** 30 }];
      const given = {
        vpa: vpa({ mode, target: { cpu: '64' } }),
        pods: [pendingPod('stuck', { cpu: '64' })],
        sizingContextOf: () => ({ gates: NO_GATES, nodeRooms, template }),
      };
      assert.deepEqual(outcomes(given), ['evict Unschedulable']);
    });
  }
});

describe('a replacement under a quota', () => {
  const template = {
    containers: [{ name: 'app', resources: { requests: { cpu: '100m', memory: '256Mi' } } }],
  };
  for (const [name, memory, expected] of [
    ['may not lose memory that the pod has and needs', '1Gi', 'wait ReplacementTooSmall'],
    ['may gain less than it needs', '256Mi', EVICT],
  ]) {
    it(name, () => {
      const quotas = [quotaOf('requests.memory', '2Gi', '1Gi')];
      const quotaClaim = { mostPods: 3, takenByOthers: new Map() };
      const given = {
        vpa: vpa({ target: { cpu: '300m', memory: '1Gi' } }),
        pods: pods(2, { requests: { cpu: '100m', memory } }),
        sizingContextOf: () => ({ gates: NO_GATES, quotas, quotaClaim, template }),
      };
      assert.equal(outcomes(given)[0], expected);
    });
  }

  const slow = { spec: { terminationGracePeriodSeconds: 61 } };
  const custom = {
    metadata: {
      ownerReferences: [{ apiVersion: 'a.test/v1', kind: 'Herd', name: 'web', uid: 'h', controller: true }],
    },
  };
  for (const [when, overlaps, used, options, expected] of [
    ['may wait for the room of an old pod that ends soon', true, '2', {}, EVICT],
    ['is not counted on for room that a slow one still holds', true, '2', slow, 'keep UpToDate'],
    ['nor under an owner that may not ask again', true, '2', custom, 'keep UpToDate'],
    ['is, if it can only be made afterwards', true, '2150m', slow, EVICT],
    ['or if its controller waits for the old pod', false, '2', slow, EVICT],
  ]) {
    it(when, () => {
      const quotaClaim = { mostPods: 3, takenByOthers: new Map(), overlaps };
      const quotas = [quotaOf('requests.cpu', '2200m', used)];
      const given = {
        vpa: vpa({ target: { cpu: '1500m' } }),
        pods: pods(2, { requests: { cpu: '400m' }, ...options }),
        sizingContextOf: () => ({ gates: NO_GATES, quotas, quotaClaim, template }),
      };
      assert.equal(outcomes(given)[0], expected);
    });
  }

  it('takes what is free where it starts first, and waits for no room', () => {
    const quotaClaim = { mostPods: 2, takenByOthers: new Map(), overlaps: true, isAlone: true };
    const quotas = [quotaOf('requests.cpu', '1500m', '1')];
    const annotations = { 'snug.vpa/new-pod-first': 'true' };
    const given = {
      vpa: vpa({ annotations, target: { cpu: '600m' }, lowerBound: { cpu: '400m' } }),
      pods: pods(1, { requests: { cpu: '1' } }),
      sizingContextOf: () => ({ gates: NO_GATES, quotas, quotaClaim, template }),
    };
    assert.deepEqual(outcomes(given), ['surge AboveUpperBound']);
  });

  it('waits for no room that only a startup boost would take', () => {
    const quotaClaim = { mostPods: 3, takenByOthers: new Map(), overlaps: true };
    const quotas = [quotaOf('requests.cpu', '2580m', '2')];
    const boosting = vpa({ target: { cpu: '600m' } });
    boosting.spec.startupBoost = { cpu: { type: 'Factor', factor: 3 } };
    const context = { gates: { ...NO_GATES, CPUStartupBoost: true }, quotas, quotaClaim, template };
    const { containers } = sizePod(pod('p0', { requests: { cpu: '1' } }), boosting, context, {
      kind: 'replacement',
    });
    assert.equal(containers[0].next.requests.cpu, 580);
  });

  for (const [name, memory, expected] of [
    ['may not lose CPU that the pod has and needs', '256Mi', 'wait ReplacementTooSmall'],
    ['unless the pod lacks memory', '1Gi', 'evict AboveUpperBound'],
  ]) {
    it(name, () => {
      const quotaClaim = { mostPods: 3, takenByOthers: new Map(), overlaps: true };
      const quotas = [quotaOf('requests.cpu', '2200m', '2')];
      const given = {
        vpa: vpa({ target: { cpu: '700m', memory } }),
        pods: pods(2, { requests: { cpu: '1', memory: '256Mi' }, ...slow }),
        sizingContextOf: () => ({ gates: NO_GATES, quotas, quotaClaim, template }),
      };
      assert.equal(outcomes(given)[0], expected);
    });
  }

  it("is not held against a rollout's own Pending pod", () => {
    const size = { cpu: '100m', memory: '3Gi' };
    const quotaClaim = { mostPods: 3, takenByOthers: new Map(), overlaps: true };
    const quotas = [quotaOf('requests.memory', '10Gi', '9Gi')];
    const given = {
      vpa: vpa({ target: size }),
      pods: [pendingPod('new', size)],
      sizingContextOf: () => ({ gates: NO_GATES, quotas, quotaClaim, template }),
    };
    assert.deepEqual(outcomes(given), ['keep UpToDate']);
  });

  for (const [hard, expected] of [
    ['1', 'wait ReplacementWouldBeRefused'],
    ['1100m', 'surge AboveUpperBound'],
  ]) {
    it(`that starts first must fit beside the old pod, in ${hard} CPU`, () => {
      const given = {
        vpa: vpa({ annotations: { 'snug.vpa/new-pod-first': 'true' } }),
        pods: pods(1, { requests: { cpu: '800m' } }),
        sizingContextOf: () => ({ gates: NO_GATES, quotas: [quotaOf('requests.cpu', hard, '800m')] }),
      };
      assert.deepEqual(outcomes(given), [expected]);
    });
  }
});

describe('a workload that updates on delete', () => {
  const owner = { stagedRevision: { label: 'revision', value: 'new' } };
  const killed = { ...oomKilled(), requests: { memory: '100Mi' } };
  for (const [name, revision, options, mode, expected] of [
    ['keeps a pod of an older template', 'old', {}, 'Recreate', 'wait TemplateChanged'],
    ['resizes it', 'old', {}, 'InPlaceOrRecreate', 'resize BelowLowerBound'],
    ['cures it', 'old', killed, 'Recreate', 'evict OutOfMemory'],
    ['evicts one of the present template', 'new', {}, 'Recreate', EVICT],
  ]) {
    it(name, () => {
      const target = vpa({ mode, target: options === killed ? { memory: '1Gi' } : undefined });
      const all = pods(2, { ...options, metadata: { labels: { revision } } });
      assert.equal(outcomes({ owner, vpa: target, pods: all })[0], expected);
    });
  }
});

describe("a StatefulSet's partition", () => {
  const owner = { partition: { ordinal: 1, label: 'revision', value: 'old' } };
  for (const [name, podName, revision, expected] of [
    ['keeps an updated pod below it', 'web-0', 'new', 'wait TemplateChanged'],
    ['lets an old one go', 'web-0', 'old', EVICT],
    ['and an updated one from it up', 'web-1', 'new', EVICT],
  ]) {
    it(name, () => {
      const all = [
        pod(podName, { metadata: { labels: { revision } } }),
        pod('z', { requests: { cpu: '300m' } }),
      ];
      assert.equal(outcomes({ owner, pods: all })[0], expected);
    });
  }
});

describe("a StatefulSet's pods", () => {
  const done = { requests: { cpu: '300m' } };
  const reasons = (options, { start = 0, isOrdered = true, replicas = options.length } = {}) => {
    const all = options.flatMap((each, index) => (each ? pod(`web-${start + index}`, each) : []));
    const { verdicts } = plan({ owner: { ordinals: { start, isOrdered } }, replicas, pods: all });
    return verdicts.map((verdict) => (verdict.kind === 'evict' ? verdict.pod.metadata.name : verdict.reason));
  };
  const [waits, fine, leaves] = ['AwaitingLowerOrdinal', 'UpToDate', 'RolloutInProgress'];
  const unready = { ...done, ready: false };
  const deferred = {
    ...done,
    container: { resizePolicy: [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }] },
    conditions: [{ type: 'PodResizePending', status: 'True', reason: 'Deferred' }],
  };

  for (const [isOrdered, expected] of [
    [true, 'evict OutOfMemory'],
    [false, 'wait ToleranceReached'],
  ]) {
    it(`${isOrdered ? 'are cured where the missing ones wait for them' : 'are not where others are missing for another cause'}`, () => {
      const first = pod('web-0', { ...oomKilled(), requests: { memory: '100Mi' } });
      const given = { owner: { ordinals: { start: 0, isOrdered } }, replicas: 3, pods: [first] };
      assert.deepEqual(outcomes({ ...given, vpa: vpa({ target: { memory: '1Gi' } }) }), [expected]);
    });
  }

  it('are cured where a scale-down is stuck on them', () => {
    const all = [pod('web-0'), pod('web-1'), pod('web-2', { ...oomKilled(), requests: { memory: '100Mi' } })];
    const given = { owner: { ordinals: { start: 0, isOrdered: true } }, replicas: 2, pods: all };
    assert.equal(outcomes({ ...given, vpa: vpa({ target: { memory: '1Gi' } }) })[0], 'evict OutOfMemory');
  });

  for (const [name, options, settings, expected] of [
    ['go one after another', [done, {}, {}, done], {}, ['web-1', waits, fine, fine]],
    [
      'go together under Parallel',
      [done, {}, {}, done],
      { isOrdered: false },
      ['web-1', 'web-2', fine, fine],
    ],
    ['wait for an unready one before them', [unready, {}, done, done], {}, [waits, fine, fine, fine]],
    ['wait for a missing one', [undefined, {}, done, done], {}, [waits, fine, fine]],
    ['do not wait for one after them', [done, {}, done, unready], {}, ['web-1', fine, fine, fine]],
    [
      'nor for a Ready one whose resize is deferred',
      [deferred, {}, done, done],
      {},
      ['web-1', fine, fine, fine],
    ],
    ['count from the first ordinal', [done, {}], { start: 5 }, ['web-6', fine]],
    ['are left to a scale-down', [done, done, {}], { replicas: 2 }, [leaves, fine, fine]],
    [
      'that are leaving stand in for no other',
      [{}, unready, done],
      { replicas: 2 },
      ['ToleranceReached', fine, fine],
    ],
  ]) {
    it(name, () => assert.deepEqual(reasons(options, settings), expected));
  }
});

describe('a Pending pod whose replacement has no room either', () => {
  for (const [cpu, expected] of [
    ['1999m', 'wait NoRoom'],
    ['1800m', 'evict Unschedulable'],
  ]) {
    it(`from 2 CPUs to ${cpu}: ${expected}`, () => {
      const given = {
        vpa: vpa({ target: { cpu } }),
        pods: [pendingPod('a', { cpu: '2' })],
        settings: { requireRoom: false },
        place: () => ({ kind: 'unfit', filter: 'Resources', message: 'too little free cpu' }),
      };
      assert.deepEqual(outcomes(given), [expected]);
    });
  }
});
