import assert from 'node:assert/strict';
import { NO_GATES } from '../api/index.ts';
import { formatBackOff } from '../holds/index.ts';
import { ago, NOW, oomKilled, outcomes, plan, pod, vpa } from '../../../../test/fixtures/updates-examples.ts';
import { beginAction, DEFAULT_UPDATE_SETTINGS, followActions } from './index.ts';

const settings = { gates: { ...NO_GATES, CPUStartupBoost: true } };
const spec = { startupBoost: { cpu: { type: 'Factor', factor: 3 } } };
const policy = { minReplicas: 1 };
const RESIZED = { vpaInPlaceUpdated: 'true', 'snug.vpa/resized-at': ago(3000) };
const sized = (containers) => ({
  vpaObservedContainers: Object.keys(containers).join(', '),
  'snug.vpa/sized': JSON.stringify({ version: 1, vpa: 'web', containers }),
});
const cpu = (text) => ({ requests: { cpu: text } });

describe('a boost that another webhook keeps from ending', () => {
  const FLOORED = { ...cpu('500m'), written: '250m' };
  const GUARANTEED = { ...cpu('750m'), limits: { cpu: '750m' }, written: '750m' };

  for (const [name, { written, ...resources }, target, expected] of [
    ['costs no eviction under a floor', FLOORED, { cpu: '250m' }, 'wait ReplacementUnchanged'],
    ['nor under an added limit', GUARANTEED, { cpu: '250m' }, 'wait ReplacementUnchanged'],
    ['unless the next boost is lower', GUARANTEED, { cpu: '100m' }, 'evict AboveUpperBound'],
    ['or memory is due too', GUARANTEED, { cpu: '250m', memory: '1Gi' }, 'evict AboveUpperBound'],
    [
      'is not one that ended at an older target',
      { ...cpu('500m'), written: '500m' },
      { cpu: '250m' },
      'evict AboveUpperBound',
    ],
  ]) {
    it(name, () => {
      const annotations = {
        ...RESIZED,
        ...sized({ app: { submitted: cpu('100m'), written: cpu(written) } }),
      };
      const pods = [pod('a', { ...resources, annotations })];
      assert.deepEqual(outcomes({ settings, pods, vpa: vpa({ target, spec, policy }) }), [expected]);
    });
  }
});

describe('an overwritten container', () => {
  const podAt = (name, appCpu, annotations) =>
    pod(name, {
      containers: [
        { name: 'app', resources: cpu(appCpu) },
        { name: 'proxy', resources: cpu('100m') },
      ],
      annotations,
    });
  const target = { cpu: '300m' };
  const recommendations = ['app', 'proxy'].map((containerName) => ({
    containerName,
    target,
    lowerBound: target,
  }));

  for (const [appCpu, expected] of [
    ['300m', 'PatchOverwritten'],
    ['100m', 'ReplacementUnchanged'],
  ]) {
    it(`gives ${expected} beside one that came back at ${appCpu}`, () => {
      const before = { pods: [podAt('old', '100m')], replicas: 1 };
      const action = beginAction(
        plan({ ...before, vpa: vpa({ recommendations, policy }) }).verdicts[0],
        before,
        NOW,
      );
      const record = sized({
        app: { submitted: cpu('100m'), written: cpu(appCpu) },
        proxy: { submitted: cpu('100m'), written: cpu('300m') },
      });
      const after = { pods: [podAt('new', appCpu, record)] };
      assert.equal(followActions([action], after, DEFAULT_UPDATE_SETTINGS, NOW).failure.reason, expected);
    });
  }

  it('stays held back after a new pod that a resize has left due', () => {
    const backOff = {
      reason: 'PatchOverwritten',
      message: '',
      containers: ['app'],
      failures: 1,
      sinceMs: NOW - 90_000,
      untilMs: NOW + 90_000,
    };
    const annotations = { 'snug.vpa/back-off': formatBackOff(backOff) };
    const pods = [pod('new', { annotations: { ...RESIZED, vpaObservedContainers: 'app' } })];
    assert.deepEqual(outcomes({ pods, vpa: vpa({ annotations, policy }) }), ['wait PatchOverwritten']);
  });
});

describe('a container that is killed at a limit which came after admission', () => {
  const memory = { memory: '100Mi' };

  for (const [mode, isBoosted, expected] of [
    ['InPlaceOrRecreate', false, 'keep OOMNotCured'],
    ['InPlaceOrRecreate', true, 'keep OOMNotCured'],
    ['Recreate', true, 'evict BelowLowerBound'],
  ]) {
    it(`gives ${expected} in ${mode}${isBoosted ? ', with a boost' : ''}`, () => {
      const record = sized({ app: { submitted: { requests: memory }, written: { requests: memory } } });
      const annotations = { ...record, ...(isBoosted && { 'vpaCpuStartupBoost/app': '{}' }) };
      const pods = [pod('a', { requests: memory, limits: memory, annotations, ...oomKilled() })];
      assert.deepEqual(outcomes({ pods, vpa: vpa({ mode, target: { memory: '800Mi' }, policy }) }), [
        expected,
      ]);
    });
  }
});
