import assert from 'node:assert/strict';
import { ago, plan, pod, vpa } from '../../../../test/fixtures/updates-examples.ts';

const [WITHDRAWN, DEFERRED] = ['ResizeWithdrawn', 'ResizeDeferred'];
const RUNNING = { cpu: '100m', memory: '100Mi' };
const ASKED = { cpu: '300m', memory: '200Mi' };

function deferred({ written = ASKED, restarts = false }) {
  const containers = { app: { submitted: {}, written: { requests: written } } };
  const record = JSON.stringify({ version: 1, vpa: 'web', containers });
  return pod('a', {
    requests: ASKED,
    container: restarts ? { resizePolicy: [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }] } : {},
    annotations: { 'snug.vpa/resized-at': ago(10), 'snug.vpa/sized': record },
    containerStatus: { resources: { requests: RUNNING } },
    conditions: [
      { type: 'PodResizePending', status: 'True', reason: 'Deferred', lastTransitionTime: ago(10) },
    ],
  });
}

describe('a deferred resize', () => {
  const only = (policy) => ({ containerPolicies: [{ containerName: 'app', ...policy }] });
  const memoryOnly = only({ controlledResources: ['memory'] });
  const paused = { annotations: { 'snug.vpa/paused': 'true' } };
  const theirs = { written: { memory: ASKED.memory, cpu: RUNNING.cpu } };
  for (const [name, options, ofPod, expected] of [
    ['stays while it is wanted', {}, {}, DEFERRED],
    ['is taken back when its CPU is no longer controlled', memoryOnly, {}, WITHDRAWN],
    ['unless somebody else asked for that', memoryOnly, theirs, DEFERRED],
    ['is taken back in Recreate', { mode: 'Recreate', target: RUNNING }, {}, WITHDRAWN],
    ['but not that of another', { mode: 'Recreate', target: RUNNING }, { written: RUNNING }, 'UpToDate'],
    ['is taken back in a pause if it would restart the pod', paused, { restarts: true }, WITHDRAWN],
    ['and not otherwise', paused, {}, 'Paused'],
    ['nor in mode Off, which touches no pod', { mode: 'Off' }, { restarts: true }, 'ModeOff'],
  ]) {
    it(name, () => {
      const { containerPolicies, ...rest } = options;
      const given = vpa({ mode: 'InPlaceOrRecreate', target: ASKED, ...rest });
      given.spec.resourcePolicy = { containerPolicies };
      const { verdicts } = plan({ vpa: given, pods: [deferred(ofPod), pod('b', { requests: ASKED })] });
      assert.equal(verdicts.find((each) => each.pod.metadata.name === 'a').reason, expected);
    });
  }
});
