import assert from 'node:assert/strict';
import fc from 'fast-check';
import { namespaceRules, podSpecs, vpaParts } from '../../../../test/fixtures/sizing-arbitraries.ts';
import { NO_GATES } from '../api/index.ts';
import { RESOURCES } from '../units/index.ts';
import {
  boostAnnotations,
  formatSizingRecord,
  SIZING_RECORD_ANNOTATION,
  sizePod,
  withDefaults,
} from './index.ts';
import { withResources } from './places.ts';

const CREATION = { kind: 'creation' };
const nodeRooms = fc.option(fc.constant([{ name: 'node', cpu: 1900, memory: 2500 * 2 ** 20 }]), {
  nil: undefined,
  freq: 2,
});

const situations = fc
  .tuple(namespaceRules, podSpecs, vpaParts, nodeRooms)
  .map(([rules, spec, parts, rooms]) => {
    const limits = rules.limits.map((item) => ({
      ...item,
      default: item.max,
      defaultRequest: { ...item.min, ...item.max },
    }));
    const limitRanges = [{ metadata: { name: 'range' }, spec: { limits } }];
    const quotas = rules.quota && [
      { metadata: { name: 'compute' }, spec: rules.quota, status: { hard: rules.quota.hard } },
    ];
    return {
      pod: {
        metadata: { name: 'web-0' },
        spec: withResources(spec, (each) => withDefaults(each.resources, limitRanges)),
      },
      vpa: {
        metadata: { name: 'web', annotations: parts.annotations },
        spec: {
          resourcePolicy: { containerPolicies: parts.containerPolicies },
          startupBoost: parts.startupBoost,
        },
        status: { recommendation: { containerRecommendations: parts.recommendations } },
      },
      context: { gates: { ...NO_GATES, CPUStartupBoost: true }, limitRanges, quotas, nodeRooms: rooms },
    };
  });

function holdsForValidPods(check) {
  const property = fc.property(situations, (situation) => {
    const { pod, context } = situation;
    fc.pre(!sizePod(pod, { metadata: { name: 'idle' }, spec: {} }, context, CREATION).refusal);
    check(sizePod(pod, situation.vpa, context, CREATION), situation);
  });
  fc.assert(property, { seed: 11, numRuns: Number(process.env.SNUG_TEST_RUNS ?? 200) });
}

function admitted(sizing, vpa) {
  const annotations = {
    ...boostAnnotations(sizing),
    [SIZING_RECORD_ANNOTATION]: formatSizingRecord(vpa, sizing),
  };
  const status = { conditions: [{ type: 'Ready', status: 'True' }] };
  return { metadata: { name: 'web-0', annotations }, spec: sizing.spec, status };
}

describe('sizing any valid pod', () => {
  it('breaks no rule', () => {
    holdsForValidPods((sizing) => assert.equal(sizing.refusal, undefined));
  });

  it('keeps each target between its bounds', () => {
    holdsForValidPods((sizing) => {
      for (const { lowerBound, target, upperBound } of sizing.containers) {
        for (const resource of RESOURCES.filter((each) => each in target)) {
          assert.ok(lowerBound[resource] <= target[resource] && target[resource] <= upperBound[resource]);
        }
      }
    });
  });

  it('explains every distance from the recommendation by a cap', () => {
    holdsForValidPods((sizing) => {
      for (const { recommended, next, caps } of sizing.containers) {
        for (const resource of RESOURCES.filter((each) => each in recommended)) {
          const moves = caps.filter((cap) => cap.resource === resource && cap.of === 'request');
          const reached = moves.reduce(
            (at, { from, to }) => (assert.equal(from, at), to),
            recommended[resource],
          );
          assert.equal(reached, next.requests[resource] ?? 0);
        }
      }
    });
  });

  it('predicts that its replacement will be the same', () => {
    holdsForValidPods((sizing, { vpa, context }) => {
      fc.pre(!context.quotas);
      const again = sizePod(admitted(sizing, vpa), vpa, context, { kind: 'replacement' });
      assert.deepEqual(again.spec, sizing.spec);
    });
  });

  it('can take a boost off again, without a change of QoS class', () => {
    holdsForValidPods((sizing, { vpa, context }) => {
      if (!sizing.containers.some(({ boost }) => boost)) return;
      const resized = sizePod(
        admitted(sizing, vpa),
        vpa,
        { ...context, quotas: undefined },
        { kind: 'resize', nowMs: 0 },
      );
      assert.equal(resized.refusal, undefined);
      if (!context.quotas) assert.equal(resized.changesQos, false);
    });
  });
});
