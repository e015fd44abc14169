import assert from 'node:assert/strict';
import { DEFAULT_UPDATE_SETTINGS } from '@snug/core/updates';
import { NOW, pod, pods as podsOf, vpa } from '../../../test/fixtures/updates-examples.ts';
import { Planner } from './planner.ts';
import { Shortlists } from './scheduling/shortlists.ts';

function plannerFor(parts) {
  return new Planner({
    config: { settings: DEFAULT_UPDATE_SETTINGS },
    ledger: {
      has: () => false,
      follow: () => undefined,
      awaitedIn: () => [pod('other', { requests: { cpu: '300m' } })],
      bookedOn: () => [],
    },
    proof: { problemOf: () => undefined },
    usagePatches: { obstacleFor: () => undefined },
    evictionTurns: { isGranted: () => true },
    shortlists: new Shortlists(),
    queueProblem: () => undefined,
    watchProblem: () => undefined,
    ...parts,
  });
}

/** Pod `a` could be resized but for another VPA's replacement, and `b` can only be evicted. One may go at a time. */
function plannerOf({ admissionProblem, dryRun = false } = {}) {
  const target = vpa({ mode: 'InPlaceOrRecreate' });
  // The planner reads the real clock, by which the pods must have started.
  const ageSeconds = (NOW - Date.now()) / 1000 + 3600;
  const pods = [
    pod('a', { ageSeconds }),
    pod('b', { ageSeconds, containerStatus: { resources: undefined } }),
  ];
  const owner = { apiVersion: 'apps/v1', metadata: { name: 'web' }, replicas: 2 };
  const quota = {
    metadata: { name: 'team', namespace: 'shop' },
    spec: { hard: { 'requests.cpu': '1' } },
    status: { hard: { 'requests.cpu': '1' }, used: { 'requests.cpu': '600m' } },
  };
  return plannerFor({
    config: { settings: { ...DEFAULT_UPDATE_SETTINGS, dryRun } },
    sources: {
      targets: { vpas: new Map([['web', target]]) },
      snapshotOf: () => ({
        vpa: target,
        pods,
        target: { ...owner, kind: 'Deployment' },
        ownersOf: () => [{ ...owner, kind: 'ReplicaSet' }],
      }),
      sizing: { quotasIn: () => [quota] },
      fit: {},
    },
    proof: { problemOf: () => admissionProblem },
  });
}

const reasonsOf = (planner) => planner.review('web').shown.verdicts.map(({ reason }) => reason);

describe('the planner', () => {
  it('keeps asking for a proof of admission for a pod that got its turn from a sibling', () => {
    const planner = plannerOf({ admissionProblem: 'The webhook is down.' });
    assert.deepEqual(reasonsOf(planner), ['AwaitingReplacement', 'AdmissionUnavailable']);
    assert.deepEqual(planner.subjectOf('web').podLabels, { app: 'web' });
  });

  it('passes no turn on in a dry run, which would show more pods going than may', () => {
    assert.deepEqual(reasonsOf(plannerOf({ dryRun: true })), ['DryRun', 'ToleranceReached']);
  });
});

describe('a turn of a large workload', () => {
  const ageSeconds = (NOW - Date.now()) / 1000 + 3600;
  const atTarget = (name) => pod(name, { ageSeconds, requests: { cpu: '300m' } });

  /** All but the last pod are due. `sized` gathers the pods that a plan sizes. */
  function workload(count, { mode, perSecond = -1, quotas = [], booked = [], unseen = 0 } = {}) {
    const world = { vpa: vpa({ mode }), pods: [...podsOf(count - 1, { ageSeconds }), atTarget('proof')] };
    const sized = new Set();
    const inFlight = Array(unseen).fill({ kind: 'evict', podUid: 'gone', groupKey: 'web-1' });
    const follow = () => ({ inFlight, setbacks: new Map() });
    const shortlists = new Shortlists();
    const planner = plannerFor({
      shortlists,
      ledger: { has: () => false, follow, awaitedIn: () => [], bookedOn: () => booked },
      config: { settings: DEFAULT_UPDATE_SETTINGS, rate: { perSecond } },
      sources: {
        targets: { vpas: { get: () => world.vpa } },
        snapshotOf: () => ({
          ...world,
          sizingContextOf: ({ metadata }) => sized.add(metadata.name) && DEFAULT_UPDATE_SETTINGS,
        }),
        sizing: { quotasIn: () => quotas },
        fit: { snapshot: { hosts: new Map() } },
      },
    });
    planner.review('web');
    const turn = () => {
      sized.clear();
      const { next, following } = planner.reviewForTurn('web');
      return [next?.pod.metadata.name, following?.pod.metadata.name, sized.size];
    };
    return { world, shortlists, turn, alongside: () => planner.reviewForTurn('web').alongside.length };
  }

  for (const count of [100, 1000]) {
    it(`sizes three of its ${count} pods, and goes on in the order of the whole plan`, () => {
      const { world, shortlists, turn } = workload(count);
      assert.deepEqual(turn(), ['p0', 'p1', 3]);
      shortlists.strike('web', world.pods[0]);
      assert.deepEqual(turn(), ['p1', 'p10', 3]);
    });
  }

  it('is like any other below 100 pods', () => {
    assert.deepEqual(workload(99).turn(), ['p0', undefined, 99]);
  });

  it('leads straight to another only while less than a hundredth of the pods await a replacement', () => {
    const followerWith = (unseen) => workload(300, { unseen }).turn()[1];
    assert.deepEqual([2, 3].map(followerWith), ['p1', undefined]);
  });

  it('judges its pod afresh', () => {
    const changes = [
      (world) => (world.vpa = vpa({ annotations: { 'snug.vpa/paused': 'true' } })),
      (world) => (world.vpa = vpa({ target: { cpu: '100m' } })),
      (world) => world.pods.splice(50, 50, ...podsOf(100, { ageSeconds, ready: false }).slice(50)),
    ];
    for (const change of changes) {
      const { world, shortlists, turn } = workload(100);
      shortlists.strike('web', world.pods[0]);
      world.pods.splice(-1, 1);
      change(world);
      assert.deepEqual(turn(), [undefined, undefined, 2]);
    }
  });

  const quotas = [{ metadata: { name: 'team' }, status: { hard: { 'requests.cpu': '9000' } } }];
  for (const [name, count, options, expected] of [
    ['below 200 pods', 199, {}, 1],
    ['of 300 pods', 300, {}, 3],
    ['of 1,700 pods', 1700, {}, 16],
    ['that is evicted', 300, { mode: 'Recreate' }, 1],
    ['under a rate limit', 300, { perSecond: 100 }, 1],
    ['under a quota', 300, { quotas }, 1],
    ['on a node with booked room', 300, { booked: [pod('other')] }, 1],
  ]) {
    it(`updates one pod of a workload ${name}, and then ${expected} at a time`, () => {
      const { world, shortlists, alongside } = workload(count, { mode: 'InPlaceOrRecreate', ...options });
      assert.equal(alongside(), 0);
      shortlists.strike('web', world.pods[0]);
      assert.equal(alongside() + 1, expected);
    });
  }

  it('resizes no more at once than the tolerance has left', () => {
    const { world, shortlists, alongside } = workload(400, { mode: 'InPlaceOrRecreate' });
    shortlists.strike('web', world.pods[0]);
    world.pods.splice(201, 198, ...podsOf(399, { ageSeconds, ready: false }).slice(201));
    assert.equal(alongside() + 1, 2);
  });

  it('plans all pods when a new shortlist leads to nothing', () => {
    const { world, turn } = workload(100);
    world.pods.splice(0, 2, atTarget('p0'), atTarget('p1'));
    assert.deepEqual(turn(), ['p10', 'p11', 100]);
  });
});
