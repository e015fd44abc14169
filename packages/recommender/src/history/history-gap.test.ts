import assert from 'node:assert/strict';
import { gapIn, restsOnHistory } from './history-gap.ts';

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
