import assert from 'node:assert/strict';
import { NO_GATES } from '@snug/core/api';
import { DEFAULT_SETTINGS } from '@snug/core/estimation';
import { MINUTE_MS } from '@snug/core/units';
import { refreshContainerNames } from './container-names.ts';
import { refreshLineUps } from './line-ups.ts';
import { slimPod } from './slim.ts';
import { Subject } from './subject.ts';

const specOf = (names) => ({ containers: names.map((name) => ({ name })) });

function podOf(name, names, phase = 'Running') {
  const metadata = { name, ownerReferences: [{ uid: name, controller: true }] };
  return { pod: slimPod({ metadata, spec: specOf(names), status: { phase } }) };
}

function subjectWith(status?) {
  const subject = new Subject(
    { metadata: { name: 'web' }, spec: {}, status },
    DEFAULT_SETTINGS,
    undefined,
    0,
  );
  subject.target = { metadata: { name: 'web' }, template: { spec: specOf(['server']) } };
  return subject;
}

function namesAt(subject, minute, wantsPods = true) {
  refreshContainerNames(subject, NO_GATES);
  refreshLineUps(subject, NO_GATES, () => wantsPods, minute * MINUTE_MS);
  return subject.namesInStatus;
}

describe('a container that only an older pod had', () => {
  for (const [what, { old = ['app'], failed = false, wantsPods = true, minutes }, expected] of [
    ['stays until the next such pod can have been made', { minutes: [0, 14] }, ['server', 'app']],
    ['stays after that pod has failed', { failed: true, minutes: [0, 9] }, ['server', 'app']],
    ['stays if it was removed, not renamed', { old: ['server', 'log'], minutes: [0] }, ['server', 'log']],
    ['goes when no such pod comes', { minutes: [0, 5, 15] }, ['server']],
    ['goes at once when its controller is scaled to none', { wantsPods: false, minutes: [0] }, ['server']],
  ]) {
    it(what, () => {
      const subject = subjectWith();
      subject.pods.set('old', podOf('old', old)).set('new', podOf('new', ['server'], 'Pending'));
      assert.ok(namesAt(subject, -60).includes(old.at(-1)));

      if (failed) subject.pods.set('old', podOf('old', old, 'Failed'));
      else subject.pods.delete('old');
      assert.deepEqual(minutes.map((minute) => namesAt(subject, minute, wantsPods)).at(-1), expected);
    });
  }
});

describe('a container that a new process finds in the status alone', () => {
  for (const [what, targetName, minutes, expected] of [
    ['stays until the next such pod can have been made', 'web', [0, 14], ['server', 'app']],
    ['and no longer', 'web', [0, 15], ['server']],
    ['goes at once if upstream left it', undefined, [0], ['server']],
  ]) {
    it(what, () => {
      const status = { targetName, recommendation: { containerRecommendations: [{ containerName: 'app' }] } };
      const subject = subjectWith(status);
      subject.pods.set('new', podOf('new', ['server']));
      assert.deepEqual(minutes.map((minute) => namesAt(subject, minute)).at(-1), expected);
    });
  }
});
