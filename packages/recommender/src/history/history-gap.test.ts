import assert from 'node:assert/strict';
import { DEFAULT_SETTINGS } from '@snug/core/estimation';
import { gapIn, restsOnHistory, seasonedContainers, shortfallIn } from './history-gap.ts';

const steps = (count, usage, container = 'app') => [
  { container, samples: Array.from({ length: count }, () => usage) },
];
const BOTH = { cpu: 1, memory: 1 };

describe('a gap in the history from Prometheus', () => {
  for (const [name, histories, expected, { hadHistory = false, policy } = {}] of [
    ['is none with both resources', steps(9, BOTH), undefined, { hadHistory: true }],
    ['is memory without CPU', steps(5, { memory: 1 }), /no CPU.*twice the scrape interval/],
    ['is CPU without memory', steps(5, { cpu: 0 }), /no memory.*--history-memory-metric/],
    ['is not a run too short for a rate', steps(2, { memory: 1 }), undefined],
    [
      'nor what is not controlled',
      steps(9, { memory: 1 }),
      undefined,
      { policy: { controlledResources: ['memory'] } },
    ],
    ['nor nothing, for a new VPA', [], undefined],
    ['is nothing, after a history', [], /no history of these containers/, { hadHistory: true }],
    ['or only other containers', steps(9, BOTH, '3f9c1e'), /no history of these/, { hadHistory: true }],
    ['unless nothing is sized', [], undefined, { hadHistory: true, policy: { mode: 'Off' } }],
  ]) {
    it(name, () => {
      const containerPolicies = [{ containerName: '*', ...policy }];
      const vpa = { metadata: { name: 'web' }, spec: { resourcePolicy: { containerPolicies } } };
      const gap = gapIn(histories, { vpa, containerNames: ['app'] }, hadHistory);
      assert.match(gap ?? '', expected ?? /^$/);
    });
  }
});

describe('a status that rests on a history', () => {
  const recommendation = { containerRecommendations: [{ containerName: 'app' }] };
  const saying = (...types) => ({
    recommendation,
    conditions: types.map((type) => ({ type, status: 'True' })),
  });
  for (const [name, status, expected] of [
    ['is not an empty one', {}, false],
    ["may be upstream's", saying(), true],
    ['is not a young one', saying('LowConfidence'), false],
    ['unless that is held', saying('LowConfidence', 'FetchingHistory'), true],
  ]) {
    it(name, () => assert.equal(restsOnHistory({ metadata: { name: 'web' }, spec: {}, status }), expected));
  }
});

describe('a history that is shorter than the status had', () => {
  const HOUR = 3_600_000;
  const since = (hours, container = 'app') => ({ container, samples: [{ timeMs: -hours * HOUR }] });

  for (const [name, histories, expected, hoursAsked = 192, timeScale = 1] of [
    ['is not one of a day', [since(3), since(24), since(23, 'proxy')], /^$/],
    ['is one of three hours', [since(3), since(3, 'proxy')], /less history of container app/],
    ['or one without a container', [since(100)], /container proxy/],
    ['unless no more was asked for', [since(20), since(20, 'proxy')], /^$/, 24],
    ['or three hours are enough for confidence', [since(3), since(3, 'proxy')], /^$/, 192, 8],
  ]) {
    it(name, () => {
      const range = { startMs: -(hoursAsked * HOUR), endMs: 0, stepMs: HOUR };
      assert.match(
        shortfallIn(histories, ['app', 'proxy'], range, { ...DEFAULT_SETTINGS, timeScale }) ?? '',
        expected,
      );
    });
  }

  for (const [name, ageHours, conditions, expected] of [
    ['is looked for after enough history', 1, { LowConfidence: 'False' }, ['app']],
    ["and after upstream's old VPA", 25, {}, ['app']],
    ['but not its young one', 23, {}, []],
    ['nor after a first load that failed', 1, { LowConfidence: 'True', FetchingHistory: 'True' }, []],
    ['though after a later one', 25, { LowConfidence: 'True', FetchingHistory: 'True' }, ['app']],
    ['never after a short history', 25, { LowConfidence: 'True' }, []],
  ]) {
    it(name, () => {
      const status = {
        recommendation: { containerRecommendations: [{ containerName: 'app' }] },
        conditions: Object.entries(conditions).map(([type, value]) => ({ type, status: value })),
      };
      const metadata = { name: 'web', creationTimestamp: new Date(0).toISOString() };
      assert.deepEqual(seasonedContainers({ metadata, spec: {}, status }, ageHours * HOUR), expected);
    });
  }
});
