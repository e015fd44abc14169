import assert from 'node:assert/strict';
import { ADAPTIVE } from '@snug/core/adaptive';
import { DEFAULT_SETTINGS, saveCheckpoint, toRecommendation, VpaModel } from '@snug/core/estimation';
import { MIB, MINUTE_MS } from '@snug/core/units';
import { DEFAULT_UPDATE_SETTINGS } from '@snug/core/updates';
import { inMode } from './explain.ts';
import { explainVpa, explanationText } from './index.ts';

const NOW_MS = Date.parse('2026-03-10T00:00:00Z');
const USAGE = { cpu: 800, memory: 380 * MIB };

function pod(name) {
  const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web-1', uid: 'r', controller: true };
  return {
    metadata: { name, namespace: 'shop', uid: name, ownerReferences: [owner] },
    spec: {
      nodeName: 'n',
      containers: [{ name: 'app', resources: { requests: { cpu: '100m', memory: '1Gi' } } }],
    },
    status: {
      phase: 'Running',
      startTime: '2026-03-09T00:00:00Z',
      conditions: [{ type: 'Ready', status: 'True' }],
    },
  };
}

/** Two days of steady usage through the recommender's model, then its status and checkpoint. */
function facts({ settings = DEFAULT_SETTINGS, strategy, conditions } = {}) {
  const containerPolicies = [{ containerName: '*', maxAllowed: { cpu: '900m' } }];
  const vpa = {
    metadata: { name: 'web', namespace: 'shop' },
    spec: {
      targetRef: { kind: 'Deployment', name: 'web' },
      updatePolicy: { updateMode: strategy && 'InPlaceOrRecreate' },
      resourcePolicy: { containerPolicies },
    },
  };
  const model = new VpaModel(vpa, settings, strategy);
  for (let minute = 2880; minute >= 0; minute--) {
    model.addSample('app', { pod: 'web-a', timeMs: NOW_MS - minute * MINUTE_MS, ...USAGE });
  }
  const containerRecommendations = model.recommend(NOW_MS).map((estimate) => toRecommendation(estimate));
  const saved = saveCheckpoint(model, 'app', NOW_MS);
  const limitRanges = [
    { metadata: { name: 'sizes' }, spec: { limits: [{ type: 'Container', min: { memory: '512Mi' } }] } },
  ];
  return {
    snapshot: {
      vpa: { ...vpa, status: { recommendation: { containerRecommendations }, conditions } },
      pods: [pod('web-a'), pod('web-b')],
      sizingContextOf: () => ({ gates: DEFAULT_UPDATE_SETTINGS.gates, limitRanges }),
    },
    settings: DEFAULT_UPDATE_SETTINGS,
    checkpoints: [
      { ...saved, metadata: { name: 'web-app', ...saved.metadata }, spec: { containerName: 'app' } },
    ],
    usageOf: () => USAGE,
    notes: [],
  };
}

const cpuOf = (given) => explainVpa(given, NOW_MS).containers[0].resources[0];
const chainOf = (given) => cpuOf(given).steps.map(({ label, amount }) => `${label} ${amount}`);

describe('an explanation', () => {
  it('goes from usage through each cap to each verdict, in readable units', () => {
    const text = explanationText(explainVpa(facts(), NOW_MS)).replace(/\s+/g, ' ');
    const expected = [
      'Container app: classic strategy, 2d of history',
      'usage 800m now, in the busiest of 2 pods',
      'percentile 800m 800m 800m p50, p90, p95',
      'margin 920m 920m 920m plus a margin of 15%',
      'confidence 919m 920m 1.38',
      'maxAllowed 900m 900m 900m',
      'recommended 454Mi 454Mi 682Mi',
      'ContainerLimitRangeMin 512Mi memory request raised from 454Mi to 512Mi',
      'request 512Mi 512Mi 682Mi',
      'web-a evict BelowLowerBound app: cpu 100m → 900m, memory 1Gi → 512Mi',
      'web-b wait ToleranceReached',
    ];
    assert.match(text, new RegExp(expected.join('.*')));
  });

  it('names a malformed usage annotation, once', () => {
    const given = facts();
    for (const { metadata } of given.snapshot.pods)
      metadata.annotations = { 'kwok.x-k8s.io/usage-cpu': '800mc' };
    assert.deepEqual(
      explainVpa(given, NOW_MS).notes.filter((note) => note.includes('"800mc" is not a quantity')).length,
      1,
    );
  });

  it("follows the recommender's flags, not the defaults", () => {
    const settings = {
      ...DEFAULT_SETTINGS,
      cpu: { ...DEFAULT_SETTINGS.cpu, margin: 0.05, targetPercentile: 0.8 },
    };
    const given = facts({ settings });
    assert.deepEqual(chainOf(given).slice(1, 3), ['percentile 800', 'margin 840']);
    assert.deepEqual(cpuOf(given).histogram.percentiles[1], { percentile: 0.8, amount: 800 });
    assert.deepEqual(cpuOf(given).notes, []);
  });

  it("names the adaptive strategy's leading model, and reaches its target", () => {
    const { steps, notes } = cpuOf(facts({ strategy: ADAPTIVE }));
    const [, classic, adaptive] = steps;
    assert.deepEqual([classic.label, classic.amount], ['classic', 920]);
    assert.match(adaptive.detail, /^adaptive: model \S+ leads on its cost/);
    assert.deepEqual([adaptive.amount, notes], [steps.at(-1).amount, []]);
  });

  it("says when upstream's checkpoint does not lead to the status", () => {
    const given = facts({ settings: { ...DEFAULT_SETTINGS, cpu: { ...DEFAULT_SETTINGS.cpu, margin: 0 } } });
    delete given.checkpoints[0].metadata.annotations;
    assert.match(cpuOf(given).notes[0], /^The checkpoint gives 900m and the status does not: .* other flags/);
  });

  it('goes on from the status when the checkpoint is corrupt', () => {
    const given = facts();
    given.checkpoints[0].status.version = 'v9';
    assert.match(
      explainVpa(given, NOW_MS).containers[0].history,
      /^checkpoint web-app cannot be used: .*version/,
    );
    assert.deepEqual(chainOf(given), ['usage 800', 'uncapped 920', 'recommended 900']);
  });

  it('names the VPA that wins, where this one has no pod to show', () => {
    const given = facts();
    Object.assign(given.snapshot, { pods: [], overruledBy: 'older' });
    assert.deepEqual(explainVpa(given, NOW_MS).notes, ['VPA older targets the same pods, and wins.']);
  });

  it('warns that nobody will act when no updater has spoken', () => {
    assert.match(explainVpa(facts(), NOW_MS).notes[0], /^Snug's updater has not looked/);
  });

  for (const [status, reason, note] of [
    ['True', 'UpToDate', /no updater is at work/],
    ['False', 'Updating', /may await its outcome/],
  ]) {
    it(`doubts its actions while Settled says ${reason}, unless they are another mode's`, () => {
      const given = facts({ conditions: [{ type: 'Settled', status, reason }] });
      assert.match(explainVpa(given, NOW_MS).notes[0], note);
      assert.deepEqual(explainVpa({ ...given, actual: given.snapshot.vpa }, NOW_MS).notes, []);
    });
  }

  it("shows another mode's actions under a dry run", () => {
    const given = facts({ conditions: [{ type: 'Settled', status: 'False', reason: 'DryRun' }] });
    assert.equal(explainVpa(given, NOW_MS).pods[0].reason, 'DryRun');
    assert.equal(explainVpa({ ...given, actual: given.snapshot.vpa }, NOW_MS).pods[0].verdict, 'evict');
  });

  it('shows no more evictions than a budget allows', () => {
    const given = facts();
    const done = pod('done');
    done.spec.containers[0].resources.requests = { cpu: '900m', memory: '512Mi' };
    given.snapshot.pods = ['a', 'b', 'c', 'd', 'e'].map(pod).concat(done);
    const evictions = () =>
      explainVpa(given, NOW_MS).pods.filter(({ verdict }) => verdict === 'evict').length;
    assert.equal(evictions(), 3);
    given.snapshot.budgets = [
      { metadata: { name: 'web' }, spec: { selector: {} }, status: { disruptionsAllowed: 2 } },
    ];
    assert.equal(evictions(), 2);
  });

  it('says that another mode would move an adaptive target', () => {
    const given = facts({ strategy: ADAPTIVE });
    const actual = given.snapshot.vpa;
    given.snapshot.vpa = inMode(actual, 'Recreate');
    assert.deepEqual(cpuOf({ ...given, actual }).notes, [
      'Mode Recreate would move the CPU target to 900m. The verdicts still use the status.',
    ]);
  });

  it('dates a checkpoint that is no longer written', () => {
    const given = facts();
    given.snapshot.vpa.status.recommendation.containerRecommendations[0].target.cpu = '500m';
    const [{ history, resources }] = explainVpa(given, NOW_MS + 4320 * MINUTE_MS).containers;
    assert.match(history, /last sample 3d ago/);
    assert.match(resources[0].notes[0], /the checkpoint is old/);
  });

  it('holds a pod back for what only the updater knows', () => {
    const conditions = [
      { type: 'Settled', status: 'False', reason: 'AdmissionUnavailable', message: 'No answer.' },
    ];
    const [{ verdict, reason, cure }] = explainVpa(facts({ conditions }), NOW_MS).pods;
    assert.deepEqual([verdict, reason], ['wait', 'AdmissionUnavailable']);
    assert.match(cure, /snug doctor/);
  });

  for (const [reason, updateMode, verdict] of [
    ['DisruptionBudget', 'InPlaceOrRecreate', 'resize'],
    ['AdmissionUnavailable', 'InPlaceOrRecreate', 'resize'],
    ['AwaitingReplacement', 'Recreate', 'wait'],
    ['ClusterBusy', 'InPlaceOrRecreate', 'resize'],
    ['QueueUnavailable', 'InPlaceOrRecreate', 'wait'],
    ['ResizeRefused', 'Recreate', 'evict'],
  ]) {
    it(`foresees "${verdict}" in mode ${updateMode} for a VPA that now says ${reason}`, () => {
      const given = facts({ conditions: [{ type: 'Settled', status: 'False', reason }] });
      given.snapshot.vpa.spec.updatePolicy = { updateMode };
      for (const { spec, status } of given.snapshot.pods)
        status.containerStatuses = [{ ...spec.containers[0], state: { running: {} } }];
      assert.equal(explainVpa(given, NOW_MS).pods[0].verdict, verdict);
    });
  }
});
