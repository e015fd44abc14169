import assert from 'node:assert/strict';
import { NO_GATES } from '../api/index.ts';
import { formatBackOff } from '../holds/index.ts';
import { formatSizingRecord, sizePod } from '../sizing/index.ts';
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
import {
  adoptReplacements,
  beginAction,
  DEFAULT_UPDATE_SETTINGS,
  followActions,
  headlineOf,
} from './index.ts';

const MINUTE = 60_000;
const admitted = { vpaObservedContainers: 'app' };
const backingOff = (backOff, options) =>
  vpa({ annotations: { 'snug.vpa/back-off': formatBackOff(backOff) }, ...options });

/** A pod that admission sized for `target`, and that runs at `options` all the same. */
function patched(name, target, options) {
  const result = pod(name, options);
  const record = formatSizingRecord(
    target,
    sizePod(result, target, { gates: NO_GATES }, { kind: 'creation' }),
  );
  const vpaObservedContainers = result.spec.containers.map((container) => container.name).join(', ');
  result.metadata.annotations = { vpaObservedContainers, 'snug.vpa/sized': record };
  return result;
}

describe('following an eviction', () => {
  const before = pods(2);
  const action = beginAction(plan({ pods: before }).verdicts[0], { pods: before, replicas: 2 }, NOW);
  const fresh = (options) => [
    before[1],
    pod('new', { requests: { cpu: '300m' }, annotations: admitted, ...options }),
  ];

  for (const [name, given, isOpen, failure] of [
    ['stays open while the cache still shows the pod', { pods: before }, true],
    ['stays open while the replacement is missing', { pods: [before[1]] }, true],
    ['stays open until it is Ready', { pods: fresh({ ready: false }) }, true],
    ['ends when it is', { pods: fresh() }, false],
    ['stays open for its minReadySeconds', { pods: fresh(), minReadySeconds: 61 }, true],
    ['and past the timeout', { pods: fresh(), minReadySeconds: 900, afterMs: 11 * MINUTE }, true],
    ['ends after them', { pods: fresh(), minReadySeconds: 60 }, false],
    [
      'fails when the kubelet refuses the replacement',
      { pods: [before[1], { ...fresh()[1], status: { phase: 'Failed' } }], replacementUid: 'new' },
      false,
      'ReplacementNotReady',
    ],
    ['ends when the workload has been scaled down', { pods: [before[1]], replicas: 1 }, false],
    ['ends when it has been deleted', { pods: [], replicas: null }, false],
    ['ends soon when an unanswered call had no effect', { pods: before, doubtfulSinceMs: NOW - 5000 }, false],
    ['awaits a restart that has not shown yet', { pods: before, kind: 'surge', isRollingOut: false }, true],
    [
      'and one that is rolling out',
      { pods: before, kind: 'surge', isRollingOut: true, afterMs: MINUTE },
      true,
    ],
    [
      'fails when it never shows',
      { pods: before, kind: 'surge', isRollingOut: false, afterMs: MINUTE },
      false,
      'RestartUndone',
    ],
    [
      'unless its call had no answer',
      { pods: before, kind: 'surge', isRollingOut: false, afterMs: MINUTE, doubtfulSinceMs: NOW },
      false,
    ],
    [
      'fails when no replacement comes',
      { pods: [before[1]], afterMs: 10 * MINUTE },
      false,
      'ReplacementNotReady',
    ],
    [
      'fails when the size is the same',
      { pods: fresh({ requests: { cpu: '100m' } }) },
      false,
      'ReplacementUnchanged',
    ],
    [
      'or has moved the wrong way',
      { pods: fresh({ requests: { cpu: '50m' } }) },
      false,
      'ReplacementUnchanged',
    ],
    ['fails when admission never saw it', { pods: [before[1], pod('new')] }, false, 'WebhookMissed'],
    [
      'though its receipt may be for a pod that is still missing',
      { pods: [before[1], pod('new')], hasReceipt: true, replicas: 3 },
      false,
      'WebhookMissed',
    ],
    [
      "fails when admission's marks are gone too",
      { pods: [before[1], pod('new')], hasReceipt: true },
      false,
      'PatchOverwritten',
    ],
  ]) {
    it(name, () => {
      const { afterMs = 0, replicas = 2, pods: now, minReadySeconds, isRollingOut, ...rest } = given;
      const followed = followActions(
        [{ ...action, ...rest }],
        { pods: now, replicas, minReadySeconds, isRollingOut },
        DEFAULT_UPDATE_SETTINGS,
        NOW + afterMs,
      );
      assert.deepEqual([followed.open.length > 0, followed.failure?.reason], [isOpen, failure]);
    });
  }

  for (const [sibling, isKnown, ageSeconds, annotations, reason] of [
    ['admitted since', false, 60, admitted, 'WebhookMissed'],
    ['admitted just before', true, 1, admitted, 'WebhookMissed'],
    ['admitted long before', true, 60, admitted, 'PatchOverwritten'],
    ['that has lost its marks too', false, 0, undefined, 'PatchOverwritten'],
  ]) {
    it(`says ${reason} of an unmarked pod with a receipt, beside a sibling ${sibling}`, () => {
      const knownUids = new Set([...action.knownUids, ...(isKnown ? ['sibling'] : [])]);
      const now = [pod('new'), pod('sibling', { ageSeconds, annotations })];
      const open = [{ ...action, knownUids, hasReceipt: true }];
      assert.equal(followActions(open, { pods: now }, DEFAULT_UPDATE_SETTINGS, NOW).failure.reason, reason);
    });
  }

  for (const [kind, name, stillOpen] of [
    ['ReplicaSet', 'new', 'p1'],
    ['StatefulSet', 'p1', 'p0'],
  ]) {
    it(`lets one new pod of a ${kind} end only one of two evictions`, () => {
      const ownerReferences = [{ kind, name: 'web', uid: 'web-1', controller: true }];
      const metadata = { uid: 'fresh', ownerReferences };
      const now = {
        pods: [pod(name, { requests: { cpu: '300m' }, annotations: admitted, metadata })],
        replicas: 2,
      };
      const follow = (open) => followActions(open, now, DEFAULT_UPDATE_SETTINGS, NOW).open;
      const open = follow(follow([action, { ...action, podUid: 'p1', podName: 'p1' }]));
      assert.deepEqual(
        open.map(({ podName, replacementUid }) => [podName, replacementUid]),
        [[stillOpen, undefined]],
      );
    });
  }

  it('gives the replacement its time from when the old pod has gone', () => {
    const leaving = pod('p0', { metadata: { deletionTimestamp: ago(-3600) } });
    const follow = (open, all, minutes) =>
      followActions(open, { pods: all, replicas: 2 }, DEFAULT_UPDATE_SETTINGS, NOW + minutes * MINUTE);
    const stopping = follow([action], [leaving, before[1]], 15);
    const starting = follow(stopping.open, fresh({ ready: false }), 20);
    const failureAt = (minutes) => follow(starting.open, fresh({ ready: false }), minutes).failure?.reason;
    assert.deepEqual(
      [stopping.failure, failureAt(29), failureAt(30)],
      [undefined, undefined, 'ReplacementNotReady'],
    );
    assert.equal(follow([action], [leaving, before[1]], 70).failure?.reason, 'ReplacementNotReady');
  });

  it('reports no timeout for a slow replacement that came out unchanged', () => {
    const now = { pods: fresh({ ready: false, requests: { cpu: '100m' } }), replicas: 2 };
    const first = followActions([action], now, DEFAULT_UPDATE_SETTINGS, NOW);
    const later = followActions(first.open, now, DEFAULT_UPDATE_SETTINGS, NOW + 11 * MINUTE);
    assert.deepEqual(
      [first.failure.reason, later],
      ['ReplacementUnchanged', { open: [], failure: undefined }],
    );
  });

  it('finds no fault with a replacement from a template that no longer has the container', () => {
    const containers = [{ name: 'renamed', resources: { requests: { cpu: '50m' } } }];
    const now = { pods: fresh({ containers }), replicas: 2 };
    assert.deepEqual(followActions([action], now, DEFAULT_UPDATE_SETTINGS, NOW), {
      open: [],
      failure: undefined,
    });
  });

  it('does not take a startup boost for a pod that failed to shrink', () => {
    const large = { pods: pods(2, { requests: { cpu: '600m' } }), replicas: 2 };
    const shrinking = beginAction(plan(large).verdicts[0], large, NOW);
    const failureWith = (annotations) => {
      const now = [large.pods[1], pod('new', { requests: { cpu: '900m' }, annotations })];
      return followActions([shrinking], { pods: now }, DEFAULT_UPDATE_SETTINGS, NOW).failure?.reason;
    };
    assert.equal(failureWith({ ...admitted, 'vpaCpuStartupBoost/app': '{}' }), undefined);
    assert.equal(failureWith(admitted), 'ReplacementUnchanged');
  });

  it('sees through the boost of a pod that is killed again at the same memory', () => {
    const annotations = { ...admitted, 'vpaCpuStartupBoost/app': '{}' };
    const boosted = (name, memory) =>
      pod(name, { requests: { cpu: '900m', memory }, annotations, ...oomKilled() });
    const given = { pods: [boosted('old', '100Mi')], replicas: 1 };
    const hungry = vpa({ target: { cpu: '300m', memory: '200Mi' }, policy: { minReplicas: 1 } });
    const cure = beginAction(plan({ ...given, vpa: hungry }).verdicts[0], given, NOW);
    const failureAt = (memory) =>
      followActions([cure], { pods: [boosted('new', memory)] }, DEFAULT_UPDATE_SETTINGS, NOW).failure?.reason;
    assert.deepEqual([failureAt('100Mi'), failureAt('200Mi')], ['ReplacementUnchanged', undefined]);
  });

  it('sees that a boosted Pending pod came back with the same boost', () => {
    const boosted = (name) => {
      const made = pendingPod(name, { cpu: '900m' });
      made.metadata.annotations = { ...admitted, 'vpaCpuStartupBoost/app': '{}' };
      return made;
    };
    const given = { pods: [boosted('old')], replicas: 1 };
    const rescue = beginAction(plan(given).verdicts[0], given, NOW);
    const { failure } = followActions([rescue], { pods: [boosted('new')] }, DEFAULT_UPDATE_SETTINGS, NOW);
    assert.deepEqual([rescue.kind, failure.reason], ['evict', 'ReplacementUnchanged']);
  });

  it("takes no other node's pod for a daemon's replacement, and awaits none once its node has gone", () => {
    const daemon = (name, nodeName, options) =>
      pod(name, { spec: { nodeName }, annotations: admitted, ...options });
    const pinned = { ...action, planned: daemon('p0', 'node-1') };
    const follow = (newcomer, isGone = false) => {
      const { open, failure } = followActions(
        [pinned],
        { pods: [before[1], newcomer], replicas: 2, isNodeGone: () => isGone },
        DEFAULT_UPDATE_SETTINGS,
        NOW,
      );
      return [open.map(({ replacementUid }) => replacementUid), failure];
    };
    assert.deepEqual(follow(daemon('other', 'node-2')), [[undefined], undefined]);
    assert.deepEqual(follow(daemon('other', 'node-2'), true), [[], undefined]);
    assert.deepEqual(follow(daemon('own', 'node-1', { requests: { cpu: '300m' }, ready: false })), [
      ['own'],
      undefined,
    ]);
  });

  describe('that is a restart, whose new pod has gone', () => {
    const restart = { ...action, kind: 'surge', replacementUid: 'gone' };
    const follow = (population) =>
      followActions([restart], population, DEFAULT_UPDATE_SETTINGS, NOW + MINUTE);

    it('follows the next pod while the rollout lasts', () => {
      const { open, failure } = follow({ pods: [before[0], ...fresh({ ready: false })], isRollingOut: true });
      assert.deepEqual([open[0].replacementUid, failure], ['new', undefined]);
    });

    it('backs off once it is over, and still cures a pod that is down', () => {
      const { failure } = follow({ pods: before, isRollingOut: false });
      const held = backingOff(plan({ pods: before, failure }).backOff);
      const outcomeOf = (options) => outcomes({ pods: pods(2, options), vpa: held })[0];
      assert.deepEqual([{}, { ready: false }].map(outcomeOf), [
        'wait RestartUndone',
        'evict BelowLowerBound',
      ]);
    });
  });

  it('goes on when an unanswered cure of its replacement had no effect', () => {
    const displaced = { ...action, replacementUid: 'new' };
    const cure = { ...action, podUid: 'new', doubtfulSinceMs: NOW - 5000, displaced };
    const population = { pods: fresh({ ready: false }), replicas: 2 };
    assert.deepEqual(followActions([cure], population, DEFAULT_UPDATE_SETTINGS, NOW).open, [displaced]);
  });

  it("replaces the unready pod that its own restart is stuck on, and not that of another's rollout", () => {
    const outcomeWith = (annotations, ageSeconds = 700) =>
      plan({
        pods: [
          pod('old', { requests: { cpu: '300m' } }),
          pod('new', { ready: false, annotations, ageSeconds }),
        ],
        owner: { rollingOut: true },
      }).verdicts[0];
    assert.equal(outcomeWith({ 'snug.vpa/restarted-at': ago(700) }).kind, 'evict');
    assert.equal(outcomeWith({}).reason, 'RolloutInProgress');
    const { reason, untilMs } = outcomeWith({ 'snug.vpa/restarted-at': ago(700) }, 2);
    assert.deepEqual([reason, untilMs], ['RolloutInProgress', NOW - 2000 + 10 * MINUTE]);
  });

  it("is not assumed of a Job's pod after a restart", () => {
    const young = fresh({ ready: false, spec: { restartPolicy: 'Never' } });
    assert.deepEqual(adoptReplacements(young, DEFAULT_UPDATE_SETTINGS, NOW), []);
  });

  it('is taken up again after a restart', () => {
    const adopted = adoptReplacements(fresh({ ready: false }), DEFAULT_UPDATE_SETTINGS, NOW);
    assert.deepEqual(
      adopted.map(({ replacementUid }) => replacementUid),
      ['new'],
    );
  });
});

describe('backing off', () => {
  const overwritten = (ageSeconds) => [
    patched('new', vpa(), { ageSeconds }),
    pod('old', { ageSeconds: 9000 }),
  ];

  it('names an overwritten container and waits ten minutes, from the pods alone', () => {
    const { verdicts, backOff } = plan({ pods: overwritten(0) });
    assert.deepEqual(
      verdicts.map(({ reason }) => reason),
      ['PatchOverwritten', 'PatchOverwritten'],
    );
    assert.match(verdicts[0].message, /container app in pod new .* 2027-01-06T12:10:00Z/);
    assert.equal(backOff.untilMs, NOW + 10 * MINUTE);
  });

  for (const [when, options] of [
    ['in mode Off', { mode: 'Off' }],
    ['without a recommendation', { recommendations: [] }],
  ]) {
    it(`is remembered ${when}, for as long as otherwise`, () => {
      const failure = {
        reason: 'ReplacementNotReady',
        message: 'Late.',
        failures: 3,
        sinceMs: NOW,
        untilMs: NOW + MINUTE,
      };
      const failuresAt = (nowMs) => plan({ vpa: backingOff(failure, options), nowMs }).backOff?.failures;
      assert.deepEqual([failuresAt(NOW), failuresAt(NOW + 25 * 60 * MINUTE)], [3, undefined]);
    });
  }

  it('goes on when a further pod comes through admission at the same wrong size', () => {
    const failure = { reason: 'ReplacementUnchanged', message: 'Same.', failures: 6 };
    const stored = backingOff({ ...failure, sinceMs: NOW - MINUTE, untilMs: NOW + MINUTE });
    const backOffWith = (cpu) =>
      plan({
        vpa: stored,
        pods: [pod('old'), pod('new', { requests: { cpu }, annotations: admitted, ageSeconds: 1 })],
      }).backOff?.failures;
    assert.deepEqual([backOffWith('100m'), backOffWith('300m')], [6, undefined]);
  });

  it('then tries one pod, and waits twice as long', () => {
    const { backOff } = plan({ pods: overwritten(600), nowMs: NOW - 10 * MINUTE });
    assert.equal(outcomes({ pods: overwritten(600), vpa: backingOff(backOff) })[0], 'evict BelowLowerBound');
    assert.equal(plan({ pods: overwritten(0), vpa: backingOff(backOff) }).backOff.untilMs, NOW + 20 * MINUTE);
  });

  it("outlives the loss of the pod's annotations, and ends when a new pod is right", () => {
    const stored = backingOff(plan({ pods: overwritten(60) }).backOff);
    assert.equal(outcomes({ vpa: stored })[0], 'wait PatchOverwritten');
    const right = patched('right', vpa(), { requests: { cpu: '300m' }, ageSeconds: 1 });
    assert.equal(plan({ vpa: stored, pods: [right, pod('old')] }).backOff, undefined);
  });

  it('still evicts for the containers that are not overwritten', () => {
    const target = vpa({
      recommendations: ['app', 'proxy'].map((containerName) => ({
        containerName,
        target: { cpu: '300m' },
        lowerBound: { cpu: '300m' },
      })),
    });
    const at = (cpu) => [
      { name: 'app', resources: { requests: { cpu } } },
      { name: 'proxy', resources: { requests: { cpu: '100m' } } },
    ];
    const given = {
      vpa: target,
      pods: [
        patched('new', target, { containers: at('300m'), ageSeconds: 1 }),
        pod('old', { containers: at('100m') }),
      ],
    };
    assert.deepEqual(outcomes(given), ['evict BelowLowerBound', 'wait PatchOverwritten']);
  });

  it('gives a missed webhook one quick second chance, if the canary guards it', () => {
    const failure = { reason: 'WebhookMissed', message: 'Missed.' };
    const { backOff } = plan({ failure });
    assert.equal(backOff.untilMs, NOW + 5000);
    assert.equal(
      plan({ failure, vpa: backingOff(backOff), nowMs: NOW + 6000 }).backOff.untilMs,
      NOW + 6000 + 10 * MINUTE,
    );
    assert.equal(plan({ failure, settings: { proveAdmission: false } }).backOff.untilMs, NOW + 10 * MINUTE);
  });

  describe('from a replacement that was not Ready', () => {
    const notReady = {
      reason: 'ReplacementNotReady',
      message: 'Late.',
      failures: 2,
      sinceMs: NOW - MINUTE,
      untilMs: NOW + MINUTE,
    };
    const atTarget = (options) => pod('new', { requests: { cpu: '300m' }, ...options });

    it('cures a pod that is down, unless its own patch was overwritten', () => {
      const stored = backingOff(notReady, { target: { memory: '200Mi' } });
      const killed = { requests: { memory: '100Mi' }, ageSeconds: 9, ...oomKilled() };
      const outcomeFor = (down) =>
        outcomes({ vpa: stored, pods: [down, pod('old', { requests: { memory: '200Mi' } })] })[0];
      assert.equal(outcomeFor(pod('new', killed)), 'evict OutOfMemory');
      assert.equal(outcomeFor(patched('new', stored, killed)), 'wait PatchOverwritten');
    });

    it('evicts no further pod while one is missing, though the wait is over', () => {
      const given = { vpa: backingOff(notReady), replicas: 6, nowMs: NOW + 2 * MINUTE };
      assert.equal(outcomes({ ...given, pods: pods(5) })[0], 'wait ReplacementNotReady');
      assert.equal(
        outcomes({ ...given, pods: [...pods(5), atTarget({ ready: false })] })[0],
        'evict BelowLowerBound',
      );
    });

    it('says how many are missing, and until when it holds the others', () => {
      const [{ message, untilMs }] = plan({ vpa: backingOff(notReady), replicas: 6, pods: pods(5) }).verdicts;
      assert.match(message, /has 5 of 6 pods, so no other goes before 2027-01-07/);
      assert.equal(untilMs, notReady.untilMs + 24 * 60 * MINUTE);
    });

    it('counts the pods from before the eviction, where the workload states no replicas', () => {
      const before = { pods: pods(6) };
      const action = beginAction(plan(before).verdicts[0], before, NOW - 10 * MINUTE);
      const left = before.pods.slice(1);
      const { failure } = followActions([action], { pods: left }, DEFAULT_UPDATE_SETTINGS, NOW);
      const owner = { replicas: undefined };
      const given = {
        owner,
        vpa: backingOff(plan({ owner, pods: left, failure }).backOff),
        nowMs: NOW + 60 * MINUTE,
      };
      assert.equal(outcomes({ ...given, pods: left })[0], 'wait ReplacementNotReady');
      assert.equal(plan({ ...given, pods: [...left, atTarget()] }).backOff, undefined);
    });

    it('lets pods shrink after the wait, where the missing one lacks only quota', () => {
      const owner = { creationFailure: 'exceeded quota: compute' };
      const given = { owner, vpa: backingOff(notReady), replicas: 6, nowMs: NOW + 2 * MINUTE };
      const outcomeFrom = (cpu, key, hard) => {
        const status = { hard: { [key]: hard }, used: { [key]: '10' } };
        const sizingContextOf = () => ({
          gates: NO_GATES,
          quotas: [{ metadata: { name: 'compute' }, status }],
          quotaClaim: { mostPods: 1, takenByOthers: new Map() },
        });
        return outcomes({ ...given, pods: pods(5, { requests: { cpu } }), sizingContextOf })[0];
      };
      assert.equal(outcomeFrom('2', 'requests.cpu', '10'), 'evict AboveUpperBound');
      for (const lack of [
        ['100m', 'requests.cpu', '10100m'],
        ['2', 'requests.cpu', '12'],
        ['2', 'requests.nvidia.com/gpu', '4'],
        ['2', 'pods', '10'],
      ]) {
        assert.equal(outcomeFrom(...lack), 'wait ReplacementNotReady', lack.join());
      }
    });

    it('counts the pods that open evictions have taken', () => {
      const all = pods(6);
      const begin = (given, open) => beginAction(plan(given).verdicts[0], given, NOW, open);
      assert.equal(begin({ pods: all.slice(1) }, [begin({ pods: all })]).livePods, 6);
    });

    it('gives way to a failure of the whole pod, which spares none', () => {
      const failure = { reason: 'WebhookMissed', message: 'Missed.' };
      const given = { vpa: backingOff(notReady), pods: pods(2, { ready: false }), failure };
      assert.deepEqual(outcomes(given), Array(2).fill('wait WebhookMissed'));
      assert.equal(plan(given).backOff.untilMs, NOW + 5000);
    });

    it('gives way to a patch that was undone without a trace, and waits longer', () => {
      const failure = { reason: 'PatchOverwritten', message: 'Undone.', containers: ['app'] };
      const given = { vpa: backingOff(notReady), pods: pods(2, { ready: false }), failure };
      assert.deepEqual(outcomes(given), Array(2).fill('wait PatchOverwritten'));
      assert.equal(plan(given).backOff.untilMs, NOW + 40 * MINUTE);
    });

    it('holds only the overwritten containers once every replica is Ready', () => {
      const { reason, containers } = plan({ vpa: backingOff(notReady), pods: overwritten(1) }).backOff;
      assert.deepEqual([reason, containers], ['PatchOverwritten', ['app']]);
    });

    for (const [name, given, headline] of [
      ['while a pod is down at its target', { pods: [atTarget({ ready: false })] }, 'ReplacementNotReady'],
      ['while no pod has come', { pods: [], replicas: 1 }, 'ReplacementNotReady'],
      [
        'while the rollout for a new pod is stuck',
        { pods: [pod('old')], owner: { rollingOut: true } },
        'ReplacementNotReady',
      ],
      [
        'while a sibling waits its turn',
        { pods: [atTarget({ ready: false }), pod('old')], nowMs: NOW + 2 * MINUTE },
        'ReplacementNotReady',
      ],
      [
        'while a pod is missing of a target that may not be read',
        { pods: [atTarget()], target: undefined, vpa: backingOff({ ...notReady, livePods: 2 }) },
        'ReplacementNotReady',
      ],
      ['until the workload is deleted', { pods: [], target: undefined }, 'NoPods'],
      ['until every replica is Ready', { pods: [atTarget()] }, 'UpToDate'],
    ]) {
      it(`is the headline ${name}`, () =>
        assert.equal(headlineOf(plan({ vpa: backingOff(notReady), ...given })).reason, headline));
    }
  });

  it('ends when the VPA is pointed at another workload, unless an earlier release stored it', () => {
    const aimedAt = (name) => ({ spec: { targetRef: { name } } });
    const { backOff } = plan({
      vpa: vpa(aimedAt('web')),
      failure: { reason: 'PatchOverwritten', message: 'Lost.' },
    });
    const reasonFor = (stored, name) => plan({ vpa: backingOff(stored, aimedAt(name)) }).backOff?.reason;
    assert.deepEqual(
      [
        reasonFor(backOff, 'web'),
        reasonFor(backOff, 'other'),
        reasonFor({ ...backOff, targetName: undefined }, 'other'),
      ],
      ['PatchOverwritten', undefined, 'PatchOverwritten'],
    );
  });

  it('does not take a resize for an overwritten patch', () => {
    const resized = patched('new', vpa(), { metadata: { generation: 2, creationTimestamp: ago(1) } });
    assert.equal(plan({ pods: [resized, pod('old')] }).backOff, undefined);
  });

  it('ignores a damaged note', () => {
    for (const note of ['{', 'null', '{"v":2}', '{"v":1,"reason":"WebhookMissed","untilMs":"never"}']) {
      assert.equal(
        outcomes({ vpa: vpa({ annotations: { 'snug.vpa/back-off': note } }) })[0],
        'evict BelowLowerBound',
      );
    }
  });
});

describe('a VPA without a recommendation', () => {
  it('passes on why the recommender cannot work on it', () => {
    const conditions = [
      { type: 'ConfigUnsupported', status: 'True', message: 'There is no Deployment wbe.' },
    ];
    const { message } = headlineOf(plan({ vpa: { ...vpa(), status: { conditions } }, pods: [] }));
    assert.match(message, /no recommendation\. There is no Deployment wbe\.$/);
  });
});
