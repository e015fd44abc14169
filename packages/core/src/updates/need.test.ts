import assert from 'node:assert/strict';
import { NO_GATES } from '../api/index.ts';
import {
  NOW,
  oomKilled,
  outcomes,
  plan,
  pod,
  pods,
  vpa,
} from '../../../../test/fixtures/updates-examples.ts';
import { modeObstacle } from './assess.ts';

const HOURS_13 = 13 * 3600;
const wide = { lowerBound: { cpu: '10m', memory: '1Mi' }, upperBound: { cpu: '10', memory: '10Gi' } };
const memory = (request, limit) => ({ requests: { memory: request }, limits: limit && { memory: limit } });
const only = (changeRequirement, resources = ['cpu']) => ({
  evictionRequirements: [{ resources, changeRequirement }],
});
const wants = (size, rest) => ({ target: { memory: size }, ...wide, ...rest });

describe('a VPA without a recommendation', () => {
  for (const [type, status, reason, isQuoted] of [
    ['RecommendationProvided', 'False', 'NothingControlled', true],
    ['RecommendationProvided', 'False', 'NoPodsMatched', false],
    ['ConfigUnsupported', 'True', 'TargetNotFound', true],
    ['ConfigUnsupported', 'False', 'TargetNotFound', false],
  ]) {
    it(`${isQuoted ? 'quotes' : 'leaves out'} the cause in ${type}=${status} ${reason}`, () => {
      const waiting = { ...vpa(), status: { conditions: [{ type, status, reason, message: 'The cause.' }] } };
      assert.deepEqual(modeObstacle(waiting, { gates: NO_GATES }), {
        reason: 'AwaitingRecommendation',
        message: `Recommender "default" has given no recommendation.${isQuoted ? ' The cause.' : ''}`,
      });
    });
  }
});

describe('when a pod is due', () => {
  for (const [name, podOptions, vpaOptions, expected, settings] of [
    ['below the lower bound', {}, {}, 'evict BelowLowerBound'],
    ['above the upper bound', { requests: { cpu: '2' } }, {}, 'evict AboveUpperBound'],
    ['without a request', {}, { target: { cpu: '100m', memory: '250Mi' } }, 'evict RequestMissing'],
    ['not at the target', { requests: { cpu: '0.3' } }, {}, 'keep UpToDate'],
    ['not on a bound', {}, { lowerBound: { cpu: '100m' } }, 'keep WithinBounds'],
    ['old and 10% off', { ageSeconds: HOURS_13 }, { target: { cpu: '110m' }, ...wide }, 'evict Drifted'],
    [
      'not when old and 9% off',
      { ageSeconds: HOURS_13 },
      { target: { cpu: '109m' }, ...wide },
      'keep UpToDate',
    ],
    ['old in model time', { ageSeconds: 31 }, wide, 'evict Drifted', { timeScale: 1440 }],
    [
      'not for no change, at threshold 0',
      { ageSeconds: HOURS_13 },
      { target: { cpu: '100m' } },
      'keep UpToDate',
      { updateThreshold: 0 },
    ],
    [
      'not without a recommendation',
      {},
      { recommendations: [] },
      'keep AwaitingRecommendation',
      { updateThreshold: 0 },
    ],
    ['in mode Auto', {}, { mode: 'Auto' }, 'evict BelowLowerBound'],
    ['not in mode Off', {}, { mode: 'Off' }, 'keep ModeOff'],
    ['not in mode Initial', {}, { mode: 'Initial' }, 'keep ModeInitial'],
    ['not in mode InPlace without its gate', {}, { mode: 'InPlace' }, 'keep InPlaceGateOff'],
    [
      'not for a container injected after admission',
      { annotations: { vpaObservedContainers: 'other' } },
      {},
      'keep UpToDate',
    ],
    ['not after opting out', { annotations: { 'snug.vpa/skip-updates': 'True' } }, {}, 'keep PodOptedOut'],
    [
      'after a quick OOM kill',
      { ...memory('100Mi', '100Mi'), ...oomKilled() },
      wants('105Mi'),
      'evict OutOfMemory',
    ],
    [
      'not after a slow one',
      { ...memory('100Mi'), ...oomKilled({ ranSeconds: 600 }) },
      wants('105Mi'),
      'keep UpToDate',
    ],
    [
      "after one that is quick by the VPA's own threshold",
      { ...memory('100Mi'), ...oomKilled({ ranSeconds: 600 }) },
      wants('105Mi', { policy: { evictAfterOOMSeconds: 601 } }),
      'evict OutOfMemory',
      { gates: { ...NO_GATES, PerVPAConfig: true } },
    ],
    [
      'not for an old OOM kill',
      { ...memory('100Mi'), ...oomKilled({ secondsAgo: 3600, running: true }) },
      wants('105Mi'),
      'keep UpToDate',
    ],
    [
      'not to shrink after an OOM kill',
      { ...memory('100Mi'), ...oomKilled() },
      wants('95Mi'),
      'keep UpToDate',
    ],
    [
      'not for an OOM kill under a limit that stays',
      { ...memory('100Mi', '200Mi'), ...oomKilled() },
      wants('105Mi', {
        spec: {
          resourcePolicy: { containerPolicies: [{ containerName: '*', controlledValues: 'RequestsOnly' }] },
        },
      }),
      'keep UpToDate',
    ],
    [
      'in the required direction',
      {},
      { policy: only('TargetHigherThanRequests', ['memory', 'CPU']) },
      'evict BelowLowerBound',
    ],
    [
      'not against it, though memory has no request',
      {},
      { policy: only('TargetLowerThanRequests') },
      'keep EvictionRequirementsUnmet',
    ],
  ]) {
    it(name, () => {
      assert.equal(outcomes({ pods: pods(2, podOptions), vpa: vpa(vpaOptions), settings })[0], expected);
    });
  }

  it('adds up opposite changes in two containers', () => {
    const containers = ['a', 'b'].map((name) => ({ name, resources: { requests: { cpu: '200m' } } }));
    const recommendations = [
      { containerName: 'a', target: { cpu: '100m' } },
      { containerName: 'b', target: { cpu: '300m' } },
    ];
    const [first] = plan({
      pods: pods(2, { containers, ageSeconds: HOURS_13 }),
      vpa: vpa({ recommendations }),
    }).verdicts;
    assert.equal(first.reason, 'Drifted');
    assert.equal(first.message, 'a: cpu 200m to 100m; b: cpu 200m to 300m');
  });

  it('says when a pod within its bounds will be old enough', () => {
    const [first] = plan({ vpa: vpa(wide) }).verdicts;
    assert.equal(first.untilMs, NOW + (12 * 3600 - 60) * 1000);
    assert.match(first.message, /until 2027-01-06T23:59:00Z \(app: cpu 100m to 300m\)/);
  });

  it('puts OOM kills first, then the most starved, then the most wasteful', () => {
    const sized = (name, cpu, rest) => pod(name, { requests: { cpu, memory: '1Gi' }, ...rest });
    const { verdicts } = plan({
      vpa: vpa({ target: { cpu: '300m', memory: '1Gi' } }),
      pods: [
        sized('fine', '300m'),
        sized('large', '400m'),
        sized('huge', '4'),
        sized('small', '250m'),
        sized('tiny', '10m'),
        pod('killed', { requests: { cpu: '300m', memory: '1000Mi' }, ...oomKilled() }),
      ],
    });
    assert.deepEqual(
      verdicts.map((verdict) => verdict.pod.metadata.name),
      ['killed', 'tiny', 'small', 'huge', 'large', 'fine'],
    );
  });
});
