import assert from 'node:assert/strict';
import fc from 'fast-check';
import { isReady } from '../api/index.ts';
import {
  ago,
  NOW,
  oomKilled,
  outcomes,
  pendingPod,
  plan,
  pod,
  pods,
  vpa,
} from '../../../../test/fixtures/updates-examples.ts';
import { beginAction, conditionsOf, isAction } from './index.ts';

const EVICT = 'evict BelowLowerBound';
const TOLERANCE = 'wait ToleranceReached';
const sized = (name) => pod(name, { requests: { cpu: '300m' } });
const budget = (name, status, spec) => ({
  metadata: { name },
  spec: { selector: { matchLabels: { app: 'web' } }, ...spec },
  status,
});
const cutOff = { desiredHealthy: 1, disruptedPods: { 'web-1': '2027-01-06T09:00:00Z' } };
const preempts = () => ({ kind: 'fits', nodeName: 'node-1', victim: pod('batch') });
const unfit = () => ({ kind: 'unfit', message: '1 node: too little cpu' });
const unknown = () => ({ kind: 'unknown', message: 'it has another scheduler' });
const annotated = (annotations, rest) => vpa({ annotations, ...rest });
const crashing = pods(2, { requests: { memory: '100Mi' }, ...oomKilled() });
const moreMemory = { target: { memory: '200Mi' } };
const night = { 'snug.vpa/change-window': '22:00-06:00' };

const OWN_NODE = { matchFields: [{ key: 'metadata.name', operator: 'In', values: ['node-1'] }] };
const ON_OWN_NODE = {
  nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [OWN_NODE] } },
};

describe('evicting', () => {
  it('looks for room for a late-injected sidecar as it is, since admission will not shrink it', () => {
    const containers = [
      { name: 'app', resources: { requests: { cpu: '100m' } } },
      { name: 'proxy', resources: { requests: { cpu: '500m' } } },
    ];
    const recommendations = Object.entries({ app: '300m', proxy: '50m' }).map(([containerName, cpu]) => ({
      containerName,
      target: { cpu },
      lowerBound: { cpu },
    }));
    const [{ replacement }] = plan({
      pods: pods(2, { containers, annotations: { vpaObservedContainers: 'app' } }),
      vpa: vpa({ recommendations }),
    }).verdicts;
    assert.deepEqual(
      replacement.spec.containers.map(({ resources }) => resources.requests.cpu),
      ['300m', '500m'],
    );
  });

  for (const [name, given, expected] of [
    ['one of two at a time', {}, [EVICT, TOLERANCE]],
    [
      'one first, to see how it turns out',
      { pods: pods(4) },
      [EVICT, ...Array(3).fill('wait AwaitingReplacement')],
    ],
    [
      'up to the tolerance once one has worked',
      { pods: [...pods(3), sized('done')] },
      [EVICT, EVICT, TOLERANCE, 'keep UpToDate'],
    ],
    ['one even at tolerance 0', { settings: { evictionTolerance: 0 } }, [EVICT, TOLERANCE]],
    [
      'none while a sibling is unready',
      { pods: [pod('a'), pod('b', { requests: { cpu: '300m' }, ready: false })] },
      [TOLERANCE, 'keep UpToDate'],
    ],
    [
      'the unready pod rather than the Ready one',
      { pods: [pod('a'), pod('b', { ready: false })] },
      [TOLERANCE, EVICT],
    ],
    ['none while a sibling is missing', { pods: pods(2), replicas: 3 }, [TOLERANCE, TOLERANCE]],
    [
      'none while a sibling terminates, under a controller without a replica count',
      {
        pods: [...pods(2), pod('going', { metadata: { deletionTimestamp: ago(0) } })],
        owner: { replicas: undefined },
      },
      [TOLERANCE, TOLERANCE],
    ],
    [
      'one there, once the sibling that hangs has been replaced',
      {
        pods: [
          ...pods(2),
          pod('stuck', {
            ageSeconds: 900,
            metadata: { deletionTimestamp: ago(31), deletionGracePeriodSeconds: 30 },
          }),
        ],
        owner: { replicas: undefined },
      },
      [EVICT, TOLERANCE],
    ],
    [
      'crash-looping pods one at a time',
      { pods: crashing, vpa: vpa(moreMemory) },
      ['evict OutOfMemory', TOLERANCE],
    ],
    ['not a lone replica', { pods: pods(1) }, ['wait BelowMinReplicas']],
    [
      'a lone replica when the VPA says so',
      { pods: pods(1), vpa: vpa({ policy: { minReplicas: 1 } }) },
      [EVICT],
    ],
    [
      'a lone replica only after its successor, by opt-in',
      { pods: pods(1), vpa: annotated({ 'snug.vpa/new-pod-first': 'true' }) },
      ['surge BelowLowerBound'],
    ],
    [
      'not that way for a StatefulSet',
      {
        pods: pods(1),
        vpa: annotated({ 'snug.vpa/new-pod-first': 'true' }),
        target: { kind: 'StatefulSet', apiVersion: 'apps/v1' },
      },
      ['wait NewPodFirstImpossible'],
    ],
    [
      "never a Job's pod",
      { pods: pods(2, { spec: { restartPolicy: 'OnFailure' } }) },
      Array(2).fill('keep RunsToCompletion'),
    ],
    ['none in a rollout', { owner: { rollingOut: true } }, Array(2).fill('wait RolloutInProgress')],
    ['none before a custom target is read', { isTargetUnread: true }, Array(2).fill('wait ReadingTarget')],
    [
      'a daemon pod, unless its own node is drained',
      {
        isDraining: (name) => name === 'a',
        pods: ['a', 'b'].map((nodeName) =>
          pod(nodeName, {
            spec: { nodeName },
            annotations: { 'cluster-autoscaler.kubernetes.io/daemonset-pod': 'true' },
          }),
        ),
      },
      ['wait NodeDraining', EVICT],
    ],
    ['none while a node is drained', { isDraining: () => true }, Array(2).fill('wait NodeDraining')],
    [
      'none against a budget',
      { budgets: [budget('web', { disruptionsAllowed: 0 })] },
      Array(2).fill('wait DisruptionBudget'),
    ],
    ['within a budget', { budgets: [budget('web', { disruptionsAllowed: 1 })] }, [EVICT, TOLERANCE]],
    [
      'none under two budgets',
      { budgets: [budget('a', { disruptionsAllowed: 1 }), budget('b', { disruptionsAllowed: 1 })] },
      Array(2).fill('wait BudgetsOverlap'),
    ],
    [
      'a crash-looping pod past a budget that always allows it',
      {
        pods: crashing,
        vpa: vpa(moreMemory),
        budgets: [budget('web', { desiredHealthy: 1 }, { unhealthyPodEvictionPolicy: 'AlwaysAllow' })],
      },
      ['evict OutOfMemory', TOLERANCE],
    ],
    ['none without room', { place: unfit }, Array(2).fill('wait NoRoom')],
    ['none that would preempt', { place: preempts }, Array(2).fill('wait NoRoom')],
    [
      'or before the node that spares the victim',
      { place: () => ({ ...preempts(), group: 'large' }) },
      Array(2).fill('wait WaitingForNode'),
    ],
    ['such a one when told to', { place: preempts, settings: { requireRoom: false } }, [EVICT, TOLERANCE]],
    [
      'or for its cure',
      { pods: crashing, vpa: vpa(moreMemory), place: preempts },
      ['evict OutOfMemory', TOLERANCE],
    ],
    ['without room when told to', { place: unfit, settings: { requireRoom: false } }, [EVICT, TOLERANCE]],
    [
      'none before the new node is there',
      { place: () => ({ kind: 'needsNode', group: 'large' }) },
      Array(2).fill('wait WaitingForNode'),
    ],
    [
      'one at a time when the fit is unknown',
      { pods: [...pods(3), sized('done')], place: unknown },
      [EVICT, 'wait AwaitingReplacement', 'wait AwaitingReplacement', 'keep UpToDate'],
    ],
    [
      "not a DaemonSet's pod without room, even if room is not required",
      { pods: pods(2, { spec: { affinity: ON_OWN_NODE } }), place: unfit, settings: { requireRoom: false } },
      Array(2).fill('wait NoRoom'),
    ],
    [
      'none of unknown fit beside a Pending sibling',
      { pods: [...pods(3), pendingPod('stuck', { cpu: '300m' })], place: unknown },
      [...Array(3).fill('wait NoRoom'), 'keep UpToDate'],
    ],
    [
      'a Pending pod that is within bounds, alone and in a rollout',
      {
        pods: [pendingPod('stuck', { cpu: '6' })],
        vpa: vpa({ upperBound: { cpu: '8' } }),
        owner: { rollingOut: true },
      },
      ['evict Unschedulable'],
    ],
    [
      'Pending pods one at a time, without proof of room',
      { pods: ['a', 'b'].map((name) => pendingPod(name, { cpu: '6' })), place: unknown },
      ['evict Unschedulable', 'wait AwaitingReplacement'],
    ],
    [
      'and at once when a replica runs at the new size',
      { pods: [...['a', 'b'].map((name) => pendingPod(name, { cpu: '6' })), sized('done')], place: unknown },
      ['evict Unschedulable', 'evict Unschedulable', 'keep UpToDate'],
    ],
    [
      'not a Pending pod that would stay Pending',
      { pods: [pendingPod('stuck', { cpu: '6' })], place: unfit },
      ['wait NoRoom'],
    ],
    ['none while paused', { vpa: annotated({ 'snug.vpa/paused': 'true' }) }, Array(2).fill('wait Paused')],
    [
      'after a pause has run out',
      { vpa: annotated({ 'snug.vpa/paused': '2027-01-06' }) },
      [EVICT, TOLERANCE],
    ],
    [
      'none while learning',
      { vpa: annotated({ 'snug.vpa/learning-period': '2h' }) },
      Array(2).fill('wait Learning'),
    ],
    ['none outside the change window', { vpa: annotated(night) }, Array(2).fill('wait OutsideChangeWindow')],
    [
      'an OOM-killed pod outside the window',
      { pods: crashing, vpa: annotated(night, moreMemory) },
      ['evict OutOfMemory', TOLERANCE],
    ],
    [
      'not even that, by choice',
      { pods: crashing, vpa: annotated({ ...night, 'snug.vpa/oom-bypasses-window': 'false' }, moreMemory) },
      Array(2).fill('wait OutsideChangeWindow'),
    ],
    [
      'none under an unreadable window',
      { vpa: annotated({ 'snug.vpa/change-window': 'nights' }) },
      Array(2).fill('wait UpdateAnnotationInvalid'),
    ],
  ]) {
    it(name, () => assert.deepEqual(outcomes(given), expected));
  }

  it('never takes a group past its tolerance, however far the caches lag', () => {
    const scenario = fc.record({
      readiness: fc.array(fc.boolean(), { minLength: 1, maxLength: 12 }),
      missing: fc.nat(3),
      evictionTolerance: fc.constantFrom(0, 0.25, 0.5, 1),
      mode: fc.constantFrom('Recreate', 'InPlaceOrRecreate'),
    });
    const holds = ({ readiness, missing, evictionTolerance, mode }) => {
      const all = [sized('done'), ...readiness.map((ready, index) => pod(`p${index}`, { ready }))];
      const replicas = all.length + missing;
      const inFlight = [];
      const given = { pods: all, replicas, inFlight, vpa: vpa({ mode }), settings: { evictionTolerance } };
      for (let action; (action = plan(given).verdicts.find(isAction));) {
        assert.ok(!inFlight.some(({ podUid }) => podUid === action.pod.metadata.uid), 'acted on a pod twice');
        inFlight.push(beginAction(action, { pods: all }, NOW));
        const up = all.filter(
          (each) => isReady(each) && !inFlight.some(({ podUid }) => podUid === each.metadata.uid),
        );
        // Growth in place may go past it, one Ready pod at a time.
        const isLoneResize = action.kind === 'resize' && all.filter(isReady).length - up.length === 1;
        if (isReady(action.pod) && !isLoneResize)
          assert.ok(replicas - up.length <= Math.max(1, Math.floor(replicas * evictionTolerance)));
      }
    };
    fc.assert(fc.property(scenario, holds), { seed: 1, numRuns: 200 });
  });
});

describe('what kwok does not show', () => {
  for (const [mode, which, test] of [
    ['Recreate', 'an unreachable', 'isNodeUnreachable'],
    ['InPlaceOrRecreate', 'an unreachable', 'isNodeUnreachable'],
    ['InPlaceOrRecreate', 'a deleted', 'isNodeGone'],
  ]) {
    it(`leaves the pod of ${which} node and goes on with the others, in ${mode}`, () => {
      const all = [pod('a', { ready: false, spec: { nodeName: 'lost' } }), ...pods(3)];
      const { verdicts } = plan({
        vpa: vpa({ mode }),
        pods: all,
        [test]: (name) => name === 'lost',
      });
      assert.deepEqual([verdicts[0].reason, isAction(verdicts[1])], ['NodeUnreachable', true]);
    });
  }

  it("waits for an Argo Rollout's rollout", () => {
    const of = (revision, name) =>
      pod(name, { owner: revision, metadata: { labels: { 'rollouts-pod-template-hash': revision } } });
    const first = (...others) =>
      outcomes({ pods: [of('old', 'a'), of('old', 'b'), ...others], replicas: 2 })[0];
    assert.deepEqual([first(), first(of('new', 'c'))], [EVICT, 'wait RolloutInProgress']);
  });

  it('takes a CPU request as allocated, where a plugin of the runtime has changed it', () => {
    const containerStatus = { allocatedResources: { cpu: '300m' }, resources: { requests: { cpu: '200m' } } };
    const under = (conditions) =>
      outcomes({
        vpa: vpa({ mode: 'InPlaceOrRecreate' }),
        pods: pods(1, { requests: { cpu: '300m' }, containerStatus, conditions }),
      })[0];
    assert.deepEqual(
      [under([]), under([{ type: 'PodResizeInProgress', status: 'True' }])],
      ['keep UpToDate', 'wait ResizeInProgress'],
    );
  });
});

describe('an eviction that was cut off', () => {
  const grant = (ageMs, status = {}) =>
    budget('guard', {
      currentHealthy: 1,
      desiredHealthy: 1,
      disruptedPods: { b: new Date(NOW - ageMs).toISOString() },
      ...status,
    });
  const younger = pod('b');
  younger.metadata.creationTimestamp = new Date(NOW - 10_000).toISOString();
  for (const [name, given, expected] of [
    ['is finished for its own pod alone', { budgets: [grant(15_000)] }, ['delete b']],
    ['is left once the grant is about to lapse', { budgets: [grant(90_000)] }, []],
    ['is left when another pod has failed since', { budgets: [grant(15_000, { currentHealthy: 0 })] }, []],
    ['is left under a second budget', { budgets: [grant(15_000), budget('other', {})] }, []],
    [
      'does not pass to a successor of that name',
      { budgets: [grant(15_000)], pods: [pod('a'), younger] },
      [],
    ],
    ['is left for a pod that is not due', { budgets: [grant(15_000)], pods: [pod('a'), sized('b')] }, []],
    [
      'needs no deletion while the budget has room',
      { budgets: [grant(15_000, { disruptionsAllowed: 1 })], pods: [sized('a'), pod('b')] },
      ['evict b'],
    ],
  ]) {
    it(name, () => {
      const actions = plan(Object.assign({ pods: [pod('a'), pod('b')] }, given)).verdicts.filter(isAction);
      assert.deepEqual(
        actions.map((action) => `${action.isGranted ? 'delete' : action.kind} ${action.pod.metadata.name}`),
        expected,
      );
    });
  }
});

describe('the Settled condition', () => {
  for (const [name, given, status, reason, message] of [
    ['while updating', {}, 'False', 'Updating', /pod p0 \(app: cpu 100m to 300m\)/],
    [
      'between an eviction and its replacement',
      {
        pods: [sized('a')],
        replicas: 2,
        inFlight: [{ kind: 'evict', podUid: 'gone', podName: 'gone', changes: [] }],
      },
      'False',
      'Updating',
      /replacement of pod gone/,
    ],
    ['at the target', { pods: [sized('a')] }, 'True', 'UpToDate', /target/],
    [
      'for one replica',
      { pods: pods(1) },
      'False',
      'BelowMinReplicas',
      /1 replica, and minReplicas is 2\. Set/,
    ],
    [
      'behind a budget',
      { pods: crashing, vpa: vpa(moreMemory), budgets: [budget('guard', { desiredHealthy: 1 })] },
      'False',
      'DisruptionBudget',
      /guard.*AlwaysAllow/,
    ],
    [
      'behind a budget that is spent on an eviction which was cut off',
      { budgets: [budget('guard', { ...cutOff, currentHealthy: 1 })] },
      'False',
      'DisruptionBudget',
      /spent on pod web-1, .* back at 2027-01-06T09:02:00Z/,
    ],
    [
      'behind a budget that would be short even without that eviction',
      { budgets: [budget('guard', { ...cutOff, currentHealthy: 0 })] },
      'False',
      'DisruptionBudget',
      /wants 1 healthy pods and has 0/,
    ],
    [
      'outside the window',
      { vpa: annotated(night) },
      'False',
      'OutsideChangeWindow',
      /opens at 2027-01-06T22:00:00Z/,
    ],
    ['for the loser of two VPAs', { pods: [], overruledBy: 'older' }, 'False', 'Overruled', /VPA older/],
    ['without pods', { pods: [] }, 'True', 'NoPods', /no live pods/],
    [
      'where none can be made',
      { pods: [], replicas: 2, owner: { creationFailure: 'denied' } },
      'False',
      'ReplacementWouldBeRefused',
      /cannot create pods: denied/,
    ],
  ]) {
    it(name, () => {
      const settled = conditionsOf(plan(given)).find(({ type }) => type === 'Settled');
      assert.deepEqual([settled.status, settled.reason], [status, reason]);
      assert.match(settled.message, message);
      assert.deepEqual(
        conditionsOf(plan(Object.assign({ nowMs: NOW + 30_000 }, given))),
        conditionsOf(plan(given)),
        'it ticks',
      );
    });
  }
});

describe('an action that the updater holds back', () => {
  const HELD = 'wait AdmissionUnavailable';
  const inPlace = vpa({ mode: 'InPlaceOrRecreate' });
  const unresizable = pod('a', { containerStatus: { resources: undefined } });
  const isFirst = (action) => action.pod.metadata.name === 'p0';
  const isEviction = ({ kind }) => kind === 'evict';
  for (const [name, all, isHeld, expected, target = vpa()] of [
    [
      "leaves the tolerance to a sibling's resize",
      [unresizable, pod('b'), pod('c')],
      isEviction,
      [HELD, 'resize BelowLowerBound', TOLERANCE],
      inPlace,
    ],
    ["or to one sibling's eviction", pods(3), isFirst, [HELD, EVICT, TOLERANCE]],
    [
      'leaves the first trial to one sibling',
      pods(4),
      isFirst,
      [HELD, EVICT, 'wait AwaitingReplacement', 'wait AwaitingReplacement'],
    ],
    ['lets none go that is held too', pods(2), isEviction, [HELD, HELD]],
  ]) {
    it(name, () => {
      const obstacleTo = (action) =>
        isHeld(action) ? { reason: 'AdmissionUnavailable', message: 'No.' } : undefined;
      assert.deepEqual(outcomes({ vpa: target, pods: all, obstacleTo }), expected);
    });
  }
});
