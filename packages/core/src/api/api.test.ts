import assert from 'node:assert/strict';
import {
  compareClaims,
  controlledResources,
  managedContainers,
  mergeConditions,
  modeOf,
  NO_GATES,
  policyFor,
  selects,
} from './index.ts';

const vpa = (spec, metadata = {}) => ({ metadata: { name: 'web', ...metadata }, spec });
const withPolicies = (...containerPolicies) => vpa({ resourcePolicy: { containerPolicies } });

describe('container policies', () => {
  it('takes the first named entry, else the last wildcard', () => {
    const policies = [
      { containerName: '*' },
      { containerName: 'app' },
      { containerName: 'app' },
      { containerName: '*' },
    ];
    assert.equal(policyFor(withPolicies(...policies), 'app'), policies[1]);
    assert.equal(policyFor(withPolicies(...policies), 'log'), policies[3]);
  });

  for (const [name, policy, expected] of [
    ['both by default', undefined, ['cpu', 'memory']],
    ['any letter case', { controlledResources: ['CPU'] }, ['cpu']],
    ['none for an empty list', { controlledResources: [] }, []],
    ['none in mode Off', { mode: 'Off' }, []],
  ]) {
    it(`controls ${name}`, () => assert.deepEqual(controlledResources(policy), expected));
  }

  it('manages a native sidecar only by gate or by name', () => {
    const spec = {
      containers: [{ name: 'app' }],
      initContainers: [{ name: 'init' }, { name: 'proxy', restartPolicy: 'Always' }],
    };
    const names = (target, gates = NO_GATES) =>
      managedContainers(spec, target, gates).map(({ name }) => name);
    assert.deepEqual(names(withPolicies({ containerName: '*' })), ['app']);
    assert.deepEqual(names(withPolicies({ containerName: 'proxy' }, { containerName: 'init' })), [
      'app',
      'proxy',
    ]);
    assert.deepEqual(names(vpa({}), { ...NO_GATES, NativeSidecar: true }), ['app', 'proxy']);
  });

  it('takes an absent mode for Recreate, and an unknown one for Off', () => {
    assert.deepEqual(
      [modeOf(vpa({})), modeOf(vpa({ updatePolicy: { updateMode: 'Later' } }))],
      ['Recreate', 'Off'],
    );
  });
});

describe('claims on one pod', () => {
  it('ranks a VPA that changes pods first and an idle enrolled one last, then the older, then by name', () => {
    const claim = (name, updateMode, day, labels?) =>
      vpa({ updatePolicy: { updateMode } }, { name, labels, creationTimestamp: `2026-01-0${day}T00:00:00Z` });
    const claims = [
      claim('enrolled', 'Off', 1, { 'snug.vpa/enrolled': 'true' }),
      claim('adopted', 'Recreate', 1, { 'snug.vpa/enrolled': 'true' }),
      claim('watch', 'Off', 2),
      claim('b', 'Recreate', 3),
      claim('a', 'Recreate', 3),
      claim('old', 'Initial', 2),
    ];
    assert.deepEqual(
      claims.sort(compareClaims).map(({ metadata }) => metadata.name),
      ['adopted', 'old', 'a', 'b', 'watch', 'enrolled'],
    );
  });
});

describe('merging conditions', () => {
  it("keeps the other writer's, drops its own stale ones, and renews a time only on a flip", () => {
    const old = { status: 'True', lastTransitionTime: '2026-01-01T00:00:00Z' };
    const existing = ['Flips', 'Gone', 'Other', 'Stays'].map((type) => ({ type, ...old }));
    const wanted = [
      { type: 'Stays', status: 'True' },
      { type: 'Flips', status: 'False' },
    ];
    assert.deepEqual(mergeConditions(existing, ['Flips', 'Gone', 'Stays'], wanted, Date.UTC(2026, 1, 1)), [
      { type: 'Flips', status: 'False', lastTransitionTime: '2026-02-01T00:00:00Z' },
      { type: 'Other', ...old },
      { type: 'Stays', ...old },
    ]);
  });
});

describe('label selectors', () => {
  const expression = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
  for (const [name, selector, expected] of [
    ['an absent one selects nothing', undefined, false],
    ['an empty one selects everything', {}, true],
    ['a different value fails', { matchLabels: { size: '5' } }, false],
    ['NotIn passes without the label', expression('zone', 'NotIn', 'a'), true],
    ['Gt is strict', expression('size', 'Gt', '4'), false],
    ['Lt compares numbers', expression('size', 'Lt', '10'), true],
    ["an object's built-in members are no labels", expression('constructor', 'Exists'), false],
  ]) {
    it(name, () => assert.equal(selects(selector, { size: '4' }), expected));
  }
});
