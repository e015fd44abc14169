import assert from 'node:assert/strict';
import { MIB, MINUTE_MS } from '@snug/core/units';
import { slimPod } from '../tracking/slim.ts';
import { isUnmeasured, minutesCovered, simulatedUsage } from './simulation.ts';

const kwokNode = {
  metadata: {
    name: 'n',
    creationTimestamp: '1970-01-01T00:00:00Z',
    annotations: { 'kwok.x-k8s.io/node': 'fake' },
  },
};

describe("kwok's idle usage", () => {
  for (const [name, state, hasHadMetrics, ageMinutes, expected] of [
    ['applies without a metrics API', 'absent', false, 0, true],
    ['applies on an old node that the API has nothing for', 'answering', false, 3, true],
    ['waits for the first figures of a new node', 'answering', false, 1, false],
    ['waits for the first answer', 'unasked', false, 3, false],
    ['is no stand-in during an outage', 'failing', false, 3, false],
    ['is no stand-in while metrics-server warms up again', 'answering', true, 3, false],
    ['is no stand-in while it is being reinstalled', 'absent', true, 3, false],
  ]) {
    it(name, () =>
      assert.equal(isUnmeasured(kwokNode, state, hasHadMetrics, ageMinutes * MINUTE_MS), expected),
    );
  }

  const annotated = (cpu) => ({ metadata: { name: 'p', annotations: { 'kwok.x-k8s.io/usage-cpu': cpu } } });
  it('tells of a mistyped key, which the cache keeps beside the right ones and no other', () => {
    const read = { 'kwok.x-k8s.io/usage-cpu': '1', 'kwok.x-k8s.io/usage-mem': '1Gi' };
    const metadata = { annotations: { ...read, team: 'shop' }, ownerReferences: [{ controller: true }] };
    const pod = slimPod({ metadata, spec: { containers: [] } });
    assert.deepEqual(pod.metadata.annotations, read);
    assert.match(simulatedUsage(pod, kwokNode, false).problems.join(), /usage-mem is not read; did you mean/);
  });

  it('fills in the resource without an annotation', () => {
    assert.deepEqual(simulatedUsage(annotated('2'), kwokNode, true).amounts, { cpu: 2000, memory: MIB });
  });
  it('does not stand in for a malformed annotation', () => {
    assert.deepEqual(simulatedUsage(annotated('2 cores'), kwokNode, true).amounts, { memory: MIB });
  });
  it('counts on a real node no more than annotations do', () => {
    assert.equal(simulatedUsage(annotated('2'), { metadata: { name: 'n' } }, true), undefined);
  });
});

describe('a sample', () => {
  for (const [name, elapsedMs, timeScale, minutes] of [
    ['is one minute in real time', 5 * MINUTE_MS, 1, 1],
    ['covers the model time since the last', 1000, 1440, 24],
    ["is one minute when it is a pod's first", 0, 1440, 1],
    ['does not cover a long gap', 60_000, 1440, 96],
  ]) {
    it(name, () => assert.equal(minutesCovered(elapsedMs, 1000, timeScale), minutes));
  }
});
