import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { NO_GATES } from '../api/index.ts';
import { formatQuantity, parseQuantity } from '../units/index.ts';
import { sizePod, withDefaults } from './index.ts';

const cases = readFileSync(new URL('../../../../test/fixtures/admission.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

// The API server fills these in when it stores a LimitRange.
function stored(item) {
  if (item.type !== 'Container') return item;
  const limits = { ...item.max, ...item.default };
  return { ...item, default: limits, defaultRequest: { ...item.min, ...limits, ...item.defaultRequest } };
}

function size({ containers, target, policies, limitRange }) {
  const limitRanges = [{ metadata: { name: 'range' }, spec: { limits: limitRange.map(stored) } }];
  const submitted = containers.map((each) => ({
    ...each,
    resources: withDefaults(each.resources, limitRanges),
  }));
  const containerRecommendations = Object.entries(target).map(([containerName, values]) => {
    return { containerName, target: values, lowerBound: values, upperBound: values };
  });
  const vpa = {
    metadata: { name: 'web' },
    spec: { resourcePolicy: { containerPolicies: policies } },
    status: { recommendation: { containerRecommendations } },
  };
  const pod = { metadata: { name: 'probe' }, spec: { containers: submitted } };
  return sizePod(pod, vpa, { gates: NO_GATES, limitRanges }, { kind: 'creation' });
}

const canonical = (list = {}) =>
  Object.fromEntries(Object.entries(list).map(([name, text]) => [name, formatQuantity(parseQuantity(text))]));
const spelled = ({ requests, limits }) => ({ requests: canonical(requests), limits: canonical(limits) });

describe("cases answered by upstream's webhook", () => {
  for (const [index, each] of cases.entries()) {
    if (each.expected) {
      it(`case ${index + 1} gives the same values, spelled alike`, () => {
        for (const { name, resources } of size(each).spec.containers) {
          assert.deepEqual(spelled(resources), spelled(each.expected[name]), name);
        }
      });
    } else {
      it(`case ${index + 1} gives a valid pod, where upstream's was refused`, () => {
        const sizing = size(each);
        assert.equal(sizing.refusal, undefined);
        assert.ok(sizing.differs);
      });
    }
  }
});
