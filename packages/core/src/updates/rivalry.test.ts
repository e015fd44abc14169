import assert from 'node:assert/strict';
import { FitSnapshot } from '../fit/index.ts';
import { rivalryObstacle } from './rivalry.ts';

const sized = (memory, name = 'web') => ({
  metadata: { name, namespace: 'shop' },
  spec: { nodeName: 'a', containers: [{ name: 'app', resources: { requests: { memory } } }] },
});
const evict = (memory) => ({ kind: 'evict', pod: sized('1Gi'), replacement: sized(memory) });
const resize = (memory) => ({ kind: 'resize', pod: sized('1Gi'), sizing: sized(memory) });
const none = { quotas: [], awaited: [], booked: [], fit: new FitSnapshot(() => 0) };

describe('a change beside a replacement of 1Gi that a quota does not count yet', () => {
  for (const [name, action, free, waits] of [
    ['an eviction with room for both', evict('1Gi'), '2Gi', false],
    ['an eviction without', evict('1Gi'), '2047Mi', true],
    ['a resize with room for its growth', resize('1536Mi'), '1536Mi', false],
    ['a resize without', resize('1537Mi'), '1536Mi', true],
    ['a resize that gives room back', resize('512Mi'), '0', false],
    ['the cure of a pod that is down', { ...resize('2Gi'), reason: 'OutOfMemory' }, '1Gi', false],
  ]) {
    it(`${name} ${waits ? 'waits' : 'goes ahead'}`, () => {
      const quotas = [{ metadata: { name: 'compute' }, status: { hard: { 'requests.memory': free } } }];
      const obstacle = rivalryObstacle(action, { ...none, quotas, awaited: [sized('1Gi')] });
      assert.equal(obstacle?.reason, waits ? 'AwaitingReplacement' : undefined);
    });
  }
});

describe('a change beside a replacement that a counting quota does not know of yet', () => {
  for (const [kind, hard, waits] of [
    ['surge', { pods: '1' }, true],
    ['surge', { 'count/replicasets.apps': '1' }, true],
    ['surge', { pods: '2', 'count/replicasets.apps': '2' }, false],
    ['evict', { pods: '1' }, false],
  ]) {
    it(`${waits ? 'waits' : 'goes ahead'} to ${kind} with ${JSON.stringify(hard)} free`, () => {
      const countingQuotas = [{ metadata: { name: 'count' }, status: { hard } }];
      const obstacle = rivalryObstacle(
        { ...evict('1Gi'), kind },
        { ...none, countingQuotas, awaited: [sized('1Gi')] },
      );
      assert.equal(obstacle?.reason, waits ? 'AwaitingReplacement' : undefined);
    });
  }
});

describe('a pod of 1Gi on a node of 8Gi, whose neighbour of 4Gi is being replaced with one of 6Gi', () => {
  for (const [name, memory, isBooked, waits] of [
    ['grows into what is left', '2Gi', true, false],
    ['waits to grow further', '2049Mi', true, true],
    ['leaves that to the kubelet where nothing is booked', '7Gi', false, false],
  ]) {
    it(name, () => {
      const fit = new FitSnapshot(() => 0);
      fit.setNode({
        metadata: { name: 'a' },
        spec: {},
        status: { allocatable: { cpu: '1', memory: '8Gi' } },
      });
      for (const pod of [sized('1Gi'), sized('4Gi', 'db')]) fit.setPod(pod);
      const booked = isBooked ? [fit.book(sized('6Gi', 'db'), 'a').pod] : [];
      const obstacle = rivalryObstacle(resize(memory), { ...none, fit, booked });
      assert.equal(obstacle?.message.split(' has')[0], waits ? 'Node a' : undefined);
    });
  }
});
