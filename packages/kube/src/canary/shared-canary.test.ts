import assert from 'node:assert/strict';
import { vouchesFor } from './shared-canary.ts';

const rule = (group, resource) => ({
  operations: ['CREATE'],
  apiGroups: [group],
  apiVersions: ['v1'],
  resources: [resource],
});
const rules = [rule('', 'pods'), rule('autoscaling.k8s.io', 'verticalpodautoscalers')];
const only = (labels) => ({ matchLabels: labels });

describe("whether another's canary vouches for a VPA", () => {
  for (const [name, webhook, member, expected] of [
    ['no selectors', {}, {}, true],
    [
      'selectors that match',
      { namespaceSelector: only({ team: 'a' }), objectSelector: only({ app: 'web' }) },
      {},
      true,
    ],
    ['a namespace that is left out', { namespaceSelector: only({ team: 'b' }) }, {}, false],
    ['pods that are left out', { objectSelector: only({ app: 'db' }) }, {}, false],
    [
      'pods without labels, and a selector',
      { objectSelector: only({ app: 'web' }) },
      { podLabels: undefined },
      false,
    ],
    ['a namespace whose labels are unknown', {}, { namespaceLabels: undefined }, false],
    ['match conditions', { matchConditions: [{ name: 'any', expression: 'true' }] }, {}, false],
    ['a webhook for pods that sees no canary', { rules: rules.slice(0, 1) }, {}, false],
  ]) {
    it(`${expected ? 'does' : 'does not'} with ${name}`, () => {
      const labels = { namespaceLabels: { team: 'a' }, podLabels: { app: 'web' } };
      assert.equal(vouchesFor({ rules, ...webhook }, { ...labels, ...member }), expected);
    });
  }
});
