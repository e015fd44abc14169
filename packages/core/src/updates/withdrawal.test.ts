import assert from 'node:assert/strict';
import { ago, NOW, plan, pod, vpa } from '../../../../test/fixtures/updates-examples.ts';
import { describeChanges } from './changes.ts';

const [WITHDRAWN, DEFERRED] = ['ResizeWithdrawn', 'ResizeDeferred'];
const RUNNING = { cpu: '100m', memory: '100Mi' };
const ASKED = { cpu: '300m', memory: '200Mi' };

function deferred({ written = ASKED, restarts = false, limits, running = RUNNING }) {
  const containers = { app: { submitted: {}, written: { requests: written } } };
  const record = JSON.stringify({ version: 1, vpa: 'web', containers });
  return pod('a', {
    requests: ASKED,
    limits,
    container: restarts ? { resizePolicy: [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }] } : {},
    annotations: { 'snug.vpa/resized-at': ago(10), 'snug.vpa/sized': record },
    containerStatus: { resources: { requests: running } },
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
  const boosted = { running: { ...RUNNING, cpu: '2' } };
  const verdictOf = ({ containerPolicies, ...rest }, ofPod, memory) => {
    const given = vpa({ mode: 'InPlaceOrRecreate', target: ASKED, ...rest });
    given.spec.resourcePolicy = { containerPolicies };
    const { verdicts } = plan({ vpa: given, pods: [deferred(ofPod), pod('b', { requests: ASKED })], memory });
    return verdicts.find((each) => each.pod.metadata.name === 'a');
  };

  for (const [name, ofPod] of [
    ["leaves a boost's end in place", boosted],
    ["leaves somebody else's CPU in place", theirs],
  ]) {
    it(`that is no longer wanted ${name}`, () => {
      const { resizes } = verdictOf({ ...memoryOnly, target: RUNNING }, ofPod);
      assert.deepEqual(resizes[0].resources.requests, { memory: RUNNING.memory });
    });
  }

  for (const [name, options, ofPod, expected] of [
    ['stays while it is wanted', {}, {}, DEFERRED],
    ['is taken back when its CPU is no longer controlled', memoryOnly, {}, WITHDRAWN],
    ['unless somebody else asked for that', memoryOnly, theirs, DEFERRED],
    ['or that is the end of a boost', memoryOnly, boosted, DEFERRED],
    ['is taken back in Recreate', { mode: 'Recreate', target: RUNNING }, {}, WITHDRAWN],
    ['but not that of another', { mode: 'Recreate', target: RUNNING }, { written: RUNNING }, 'UpToDate'],
    ['is taken back in a pause if it would restart the pod', paused, { restarts: true }, WITHDRAWN],
    ["unless that is a person's", paused, { restarts: true, written: RUNNING }, 'Paused'],
    [
      'or its first limit would stay, and restart it at once',
      paused,
      { restarts: true, limits: { cpu: '1' } },
      'Paused',
    ],
    ['and not otherwise', paused, {}, 'Paused'],
    ['nor in mode Off, which touches no pod', { mode: 'Off' }, { restarts: true }, 'ModeOff'],
  ]) {
    it(name, () => assert.equal(verdictOf(options, ofPod).reason, expected));
  }

  const unwanted = { target: RUNNING };
  const { uid } = deferred({}).metadata;
  const unanswered = { kind: 'resize', podUid: uid, changes: [], doubtfulSinceMs: NOW };
  for (const [name, options, setback, inFlight, expected] of [
    ['says that its withdrawal was refused', unwanted, { reason: 'ResizeRefused' }, [], 'ResizeRefused'],
    ['or was throttled', unwanted, { reason: 'UpdateFailed' }, [], 'UpdateFailed'],
    ['or got no answer', unwanted, { reason: 'UpdateFailed' }, [unanswered], 'UpdateFailed'],
    ['also in a pause', paused, { reason: 'ResizeRefused' }, [], 'ResizeRefused'],
    ['but not of another call', unwanted, { reason: 'SizeDenied', isWithdrawal: false }, [], 'UpToDate'],
  ]) {
    it(name, () => {
      const change = describeChanges(verdictOf(options, { restarts: true }).changes);
      const whole = Object.assign(
        { isWithdrawal: true, message: 'No.', untilMs: NOW + 1000, change },
        setback,
      );
      const memory = { inFlight, setbacks: new Map([[uid, whole]]) };
      const { reason, untilMs } = verdictOf(options, { restarts: true }, memory);
      assert.deepEqual([reason, untilMs], [expected, NOW + 1000]);
    });
  }
});
