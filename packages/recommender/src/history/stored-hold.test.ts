import assert from 'node:assert/strict';
import { DEFAULT_SETTINGS } from '@snug/core/estimation';
import { DAY_MS, HOUR_MS, MIB } from '@snug/core/units';
import { recommend } from '../status/recommendation.ts';
import { Subject } from '../tracking/subject.ts';
import { adopt, contentOf } from './checkpoint-content.ts';
import { interruptionAtStart, interruptionBefore } from './interruption.ts';
import { HOLD_KEY } from './stored-hold.ts';

const NOW = 100 * DAY_MS;
const HELD = { overall: '2406m', large: '2406m', small: '587m' };
const QUIET = { overall: '25m', large: '25m', small: '25m' };

function newSubject(status?) {
  const metadata = { name: 'agent', annotations: { 'snug.vpa/size-by-node-label': 'pool' } };
  const vpa = { metadata, spec: { targetRef: { kind: 'DaemonSet', name: 'agent' } }, status };
  return Object.assign(new Subject(vpa, DEFAULT_SETTINGS, undefined, NOW), { containerNames: ['app'] });
}

function use(subject, timeMs, cpuByGroup) {
  for (const [pod, cpu] of Object.entries(cpuByGroup))
    for (const model of [subject.model, subject.groupModel(pod)])
      model.addSample('app', { pod, timeMs, cpu, memory: MIB });
}

function cpuTargets(subject, nowMs) {
  const { containerRecommendations, nodeGroups } = recommend(subject, nowMs);
  return Object.fromEntries(
    [{ value: 'overall', containerRecommendations }, ...nodeGroups.groups].map((each) => [
      each.value,
      each.containerRecommendations[0].target.cpu,
    ]),
  );
}

function afterOutage() {
  const subject = newSubject();
  use(subject, NOW - 7 * DAY_MS, { large: 2000, small: 500 });
  subject.interruption = interruptionBefore(subject, undefined, 'app', 'new', NOW);
  use(subject, NOW, { large: 1, small: 1 });
  return subject;
}

describe('the hold after an interrupted history', () => {
  it("keeps each node group's own target for a day", () => {
    assert.deepEqual(cpuTargets(afterOutage(), NOW + HOUR_MS), HELD);
    assert.deepEqual(cpuTargets(afterOutage(), NOW + DAY_MS), QUIET);
  });

  it('does so too when the checkpoints are missing', () => {
    const former = newSubject();
    use(former, NOW, { large: 2000, small: 500 });
    const { containerRecommendations, nodeGroups } = recommend(former, NOW);
    const conditions = [{ type: 'LowConfidence', status: 'False' }];
    const subject = newSubject({ recommendation: { containerRecommendations }, nodeGroups, conditions });
    subject.interruption = interruptionAtStart(subject.model, NOW);
    use(subject, NOW, { large: 1, small: 1 });
    assert.deepEqual(cpuTargets(subject, NOW), HELD);
  });

  for (const [name, containerRecommendations] of [
    ['has turned the container off', []],
    ['has left out the CPU', [{ containerName: 'app', target: { memory: '1Gi' } }]],
    ['has capped the target', [{ containerName: 'app', target: { cpu: '1' } }]],
    ['has raised it', [{ containerName: 'app', target: { cpu: '8' } }]],
  ]) {
    it(`comes whole through a restart while a policy ${name}`, () => {
      const lastTransitionTime = new Date(NOW).toISOString();
      const conditions = [
        { type: 'LowConfidence', status: 'True', reason: 'HistoryInterrupted', lastTransitionTime },
      ];
      const subject = newSubject({ recommendation: { containerRecommendations }, conditions });
      adopt(subject, 'app', contentOf(afterOutage(), 'app', NOW), NOW + HOUR_MS);
      subject.interruption = interruptionAtStart(subject.model, NOW + HOUR_MS, subject.interruption);
      assert.deepEqual(cpuTargets(subject, NOW + HOUR_MS), HELD);
      assert.deepEqual(cpuTargets(subject, NOW + DAY_MS), QUIET);
    });
  }

  for (const [name, afterMs, stored, expected] of [
    ['passes to a VPA that is made anew', HOUR_MS, undefined, HELD],
    ['but not once its day is over', DAY_MS, undefined, QUIET],
    ['nor from a clock that was ahead', HOUR_MS, { v: 1, sinceMs: 2 * NOW, size: { cpu: 900 } }, QUIET],
    ['nor when damaged', HOUR_MS, { v: 1, sinceMs: NOW, size: { cpu: 'much' }, groups: 7 }, QUIET],
  ]) {
    it(name, () => {
      const content = contentOf(afterOutage(), 'app', NOW);
      if (stored) content.metadata.annotations[HOLD_KEY] = JSON.stringify(stored);
      const subject = newSubject();
      adopt(subject, 'app', content, NOW + afterMs);
      assert.deepEqual(cpuTargets(subject, NOW + afterMs), expected);
    });
  }
});
