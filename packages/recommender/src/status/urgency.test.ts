import assert from 'node:assert/strict';
import { urgencyOf } from './urgency.ts';

function status({
  lower = '50m',
  target = '200m',
  upper = '900m',
  name = 'app',
  generation = 1,
  conditions = [],
} = {}) {
  const entry = {
    containerName: name,
    lowerBound: { cpu: lower },
    target: { cpu: target },
    upperBound: { cpu: upper },
  };
  return {
    observedGeneration: generation,
    recommendation: { containerRecommendations: [entry] },
    conditions,
  };
}

const pods = [
  {
    pod: {
      metadata: { name: 'p' },
      spec: { containers: [{ name: 'app', resources: { requests: { cpu: '100m' } } }] },
    },
  },
];

describe('writing a status', () => {
  for (const [name, wanted, expected, updateMode = 'Recreate'] of [
    ['is needless when only the spelling differs', { target: '0.2' }, 'never Unchanged'],
    [
      'can wait when the bounds move clear of the requests',
      { lower: '100m', upper: '500m' },
      'routine Bounds',
    ],
    ['cannot wait when a bound crosses a request', { lower: '101m' }, 'now BoundCrossed'],
    ['is paced when no updater acts on that crossing', { lower: '101m' }, 'soon BoundCrossed', 'Off'],
    ['is paced for a new target', { target: '210m' }, 'soon Target'],
    ['cannot wait for a new generation', { generation: 2 }, 'now Generation'],
    ['cannot wait for a renamed container', { name: 'server' }, 'now Containers'],
    [
      'cannot wait for an OOM kill',
      { conditions: [{ type: 'OutOfMemory', status: 'True' }] },
      'now Condition',
    ],
    [
      'is paced for an outage, which hits every VPA at once',
      { conditions: [{ type: 'UsageUnavailable', status: 'True' }] },
      'soon Condition',
    ],
  ]) {
    it(name, () => {
      const vpa = { metadata: { name: 'web' }, spec: { updatePolicy: { updateMode } }, status: status() };
      const { kind, reason } = urgencyOf(vpa, status(wanted), pods);
      assert.equal(`${kind} ${reason}`, expected);
    });
  }
});
