import assert from 'node:assert/strict';
import fc from 'fast-check';
import { NO_GATES } from '../api/index.ts';
import { validateVpa } from './index.ts';

const ALL_GATES = { CPUStartupBoost: true, InPlace: true, NativeSidecar: true, PerVPAConfig: true };
const POLICY = 'spec.resourcePolicy.containerPolicies[0]';
const targetRef = { kind: 'Deployment', name: 'web' };
const vpa = (spec, annotations?) => ({
  metadata: { name: 'web', annotations },
  spec: { targetRef, ...spec },
});
const policies = (...all) => ({
  resourcePolicy: { containerPolicies: all.map((each) => ({ containerName: '*', ...each })) },
});
const boost = (cpu) => ({ startupBoost: { cpu } });
const causesOf = (object, context = {}) =>
  validateVpa(object, { gates: ALL_GATES, ...context }).causes.map(
    ({ reason, field }) => `${reason.slice('FieldValue'.length)} ${field}`,
  );

describe('validating a VPA', () => {
  it('explains the false that YAML makes of Off', () => {
    const [{ message }] = validateVpa(vpa({ updatePolicy: { updateMode: false } }), {
      gates: NO_GATES,
    }).causes;
    assert.match(message, /quotes around "Off"/);
  });

  for (const [spec, cause] of [
    [{ targetRef: undefined }, 'Required spec.targetRef'],
    [{ targetRef: { kind: '', name: 'web' } }, 'Required spec.targetRef.kind'],
    [{ updatePolicy: { updateMode: 'Sometimes' } }, 'NotSupported spec.updatePolicy.updateMode'],
    [{ updatePolicy: { minReplicas: 0 } }, 'Invalid spec.updatePolicy.minReplicas'],
    [{ updatePolicy: { evictAfterOOMSeconds: 0 } }, 'Invalid spec.updatePolicy.evictAfterOOMSeconds'],
    [
      { updatePolicy: { evictionRequirements: [{ resources: ['disk'] }] } },
      'NotSupported spec.updatePolicy.evictionRequirements[0].resources[0]',
    ],
    [{ recommenders: [{ name: 'a' }, { name: 'b' }] }, 'TooMany spec.recommenders'],
    [policies({ containerName: '' }), `Required ${POLICY}.containerName`],
    [policies({ mode: 'On' }), `NotSupported ${POLICY}.mode`],
    [
      policies({ mode: 'Off', controlledValues: 'RequestsAndLimits' }),
      `Forbidden ${POLICY}.controlledValues`,
    ],
    [policies({ controlledResources: ['cpu', 'gpu'] }), `NotSupported ${POLICY}.controlledResources[1]`],
    [
      policies({ minAllowed: { cpu: '1' }, maxAllowed: { cpu: '900m' } }),
      `Invalid ${POLICY}.maxAllowed[cpu]`,
    ],
    [policies({ minAllowed: { cpu: '0.5m' } }), `Invalid ${POLICY}.minAllowed[cpu]`],
    [policies({ minAllowed: { cpu: '-1' } }), `Invalid ${POLICY}.minAllowed[cpu]`],
    [policies({ maxAllowed: { memory: '500m' } }), `Invalid ${POLICY}.maxAllowed[memory]`],
    [policies({ maxAllowed: { memory: '1 GB' } }), `TypeInvalid ${POLICY}.maxAllowed[memory]`],
    [policies({ oomBumpUpRatio: '0.9' }), `Invalid ${POLICY}.oomBumpUpRatio`],
    [policies({ oomMinBumpUp: '-1Mi' }), `Invalid ${POLICY}.oomMinBumpUp`],
    [policies({ memoryAggregationIntervalCount: 0 }), `Invalid ${POLICY}.memoryAggregationIntervalCount`],
    [policies(boost({})), `Required ${POLICY}.startupBoost.cpu.type`],
    [boost({ type: 'Factor' }), 'Required spec.startupBoost.cpu.factor'],
    [boost({ type: 'Factor', factor: 0 }), 'Invalid spec.startupBoost.cpu.factor'],
    [boost({ type: 'Quantity', quantity: '-1' }), 'Invalid spec.startupBoost.cpu.quantity'],
    [
      boost({ type: 'Factor', factor: 2, durationSeconds: -1 }),
      'Invalid spec.startupBoost.cpu.durationSeconds',
    ],
  ]) {
    it(`refuses with "${cause}"`, () => assert.deepEqual(causesOf(vpa(spec)), [cause]));
  }

  for (const [name, object, warning] of [
    [
      'a number that upstream cannot read',
      vpa({ updatePolicy: { updateMode: 'Recreate', minReplicas: 2 ** 31 } }),
      /minReplicas.*above 2147483647/,
    ],
    ['a resource in capitals', vpa(policies({ controlledResources: ['CPU'] })), /"CPU" is read as "cpu"/],
    ['the mode Auto', vpa({ updatePolicy: { updateMode: 'Auto' } }), /deprecated.*Recreate/],
    ['a repeated policy', vpa(policies({}, {})), /repeated; only the last/],
    ['a container that the template lacks', vpa(policies({ containerName: 'ap' })), /no "ap", only app, log/],
    ['a bound on another resource', vpa(policies({ maxAllowed: { CPU: '1' } })), /has no effect/],
    ['memory without its unit', vpa(policies({ maxAllowed: { cpu: '100', memory: '512' } })), /write 512Mi/],
    ['CPU without its unit', vpa(policies({ minAllowed: { cpu: '100' } })), /write 100m/],
    ['an empty boost', vpa({ startupBoost: {} }), /boosts nothing/],
    [
      'a misspelt annotation',
      vpa({}, { 'snug.vpa/max-limit': 'cpu=1' }),
      /did you mean snug.vpa.max-limits\?/,
    ],
    ['one in another case', vpa({}, { 'Snug.vpa/Paused': 'true' }), /did you mean snug.vpa.paused\?/],
    ['an unknown one', vpa({}, { 'snug.vpa/colour': 'red' }), /check its spelling/],
    [
      'an unreadable cap on limits',
      vpa({}, { 'snug.vpa/max-limits': 'cpu=1, memory=lots' }),
      /ignores "memory=lots"/,
    ],
    ['a cap without its unit', vpa({}, { 'snug.vpa/max-limits': 'memory=2048' }), /ignores "memory=2048"/],
    ['one in millibytes', vpa({}, { 'snug.vpa/max-limits': 'memory=512m' }), /ignores "memory=512m"/],
    [
      'an unreadable learning period',
      vpa({}, { 'snug.vpa/paused': 'true', 'snug.vpa/learning-period': 'soon' }),
      /learning-period cannot be read/,
    ],
  ]) {
    it(`only warns of ${name}`, () => {
      const { causes, warnings } = validateVpa(object, {
        gates: ALL_GATES,
        containerNamesOf: () => ['app', 'log'],
      });
      assert.deepEqual([causes, warnings.length], [[], 1]);
      assert.match(warnings[0], warning);
    });
  }

  it('gives no advice on a unit to an amount that has one', () => {
    const { warnings } = validateVpa(vpa(policies({ minAllowed: { memory: '50Ki' } })), { gates: NO_GATES });
    assert.deepEqual(warnings, []);
  });

  it('accepts an update policy without a mode', () => {
    assert.deepEqual(validateVpa(vpa({ updatePolicy: { minReplicas: 1 } }), { gates: NO_GATES }), {
      causes: [],
      warnings: [],
    });
  });

  it('refuses each gated field, unless the stored object already used that gate', () => {
    const gated = vpa({
      updatePolicy: { updateMode: 'InPlace' },
      ...boost({ type: 'Factor', factor: 2 }),
      ...policies({ oomBumpUpRatio: '2' }),
    });
    const [mode, startup, oom] = [
      'spec.updatePolicy.updateMode',
      'spec.startupBoost',
      `${POLICY}.oomBumpUpRatio`,
    ].map((field) => `Forbidden ${field}`);
    assert.deepEqual(causesOf(gated, { gates: NO_GATES }), [mode, startup, oom]);
    const old = vpa({ updatePolicy: { evictAfterOOMSeconds: 60 } });
    assert.deepEqual(causesOf(gated, { gates: NO_GATES, old }), [mode, startup]);
  });

  it('lets an object with an old fault be updated, but not gain a new one', () => {
    const old = vpa(policies({ controlledResources: ['gpu'] }));
    const { causes, warnings } = validateVpa(old, { gates: NO_GATES, old });
    assert.deepEqual([causes.length, warnings.length], [0, 1]);
    const worse = vpa({ ...old.spec, updatePolicy: { minReplicas: 0 } });
    assert.deepEqual(causesOf(worse, { old }), ['Invalid spec.updatePolicy.minReplicas']);
  });

  it('knows an old fault at another place in its list, but not a copy of it', () => {
    const policyOf = (containerName, resource) => ({ containerName, controlledResources: [resource] });
    const having = (...containerPolicies) => vpa({ resourcePolicy: { containerPolicies } });
    const old = having(policyOf('app', 'cpu'), policyOf('side', 'gpu'));
    assert.deepEqual(causesOf(having(policyOf('side', 'gpu')), { old }), []);
    assert.match(
      causesOf(having(policyOf('app', 'gpu'), policyOf('side', 'gpu')), { old }).join(),
      /^[^,]*containerPolicies\[0\][^,]*$/,
    );
  });

  it('never throws, whatever a field holds', () => {
    const fields = [
      'minAllowed',
      'controlledResources',
      'startupBoost',
      'oomBumpUpRatio',
      'containerName',
      'mode',
    ];
    const places = [
      (value) => value,
      ...['spec', 'metadata'].map((field) => (value) => ({ ...vpa({}), [field]: value })),
      ...['targetRef', 'updatePolicy', 'resourcePolicy', 'recommenders', 'startupBoost'].map(
        (field) => (value) => vpa({ [field]: value }),
      ),
      ...fields.map((field) => (value) => vpa(policies({ [field]: value }))),
      (value) => vpa(boost(value)),
      (value) => vpa({}, value),
    ];
    const property = fc.property(
      fc.constantFrom(...places),
      fc.jsonValue({ maxDepth: 2 }),
      (place, value) => {
        assert.ok(Array.isArray(validateVpa(place(value), { gates: ALL_GATES, old: place(value) }).causes));
      },
    );
    fc.assert(property, { seed: 3, numRuns: 1000 });
  });
});
