import assert from 'node:assert/strict';
import { owner, pod } from '../../../test/fixtures/fit-examples.ts';
import { ReplicaHealth } from './replica-health.ts';

/** The health of one ReplicaSet, whose pods the test changes in place. */
function healthOf(replicas, pods, nodeNames = []) {
  const [{ kind, uid }] = owner('ReplicaSet');
  const cacheOf = (items) => ({
    index: (keyOf) => (key) => items.filter((item) => keyOf(item) === key),
    get: (key) => items.find(({ metadata }) => `shop/${metadata.name}` === key),
    onChange: () => {},
  });
  return new ReplicaHealth(
    cacheOf(pods),
    { workloads: cacheOf([{ kind, metadata: { uid }, replicas }]) },
    { get: (name) => nodeNames.find((each) => each === name), onChange: () => {} },
  );
}

describe('an evicted pod', () => {
  const [first, second] = ['first', 'second'].map((name) => pod(name, { on: 'a' }));

  it('is placed once its successor is, though another replica had no node before', () => {
    const pods = [first, pod('stuck')];
    const health = healthOf(2, pods);
    health.noteEvicted(first);
    pods[0] = pod('successor');
    assert.deepEqual(health.unplaced, [first]);
    pods[0] = pod('successor', { on: 'b' });
    assert.deepEqual(health.unplaced, []);
  });

  it('does not take its own successor for such a replica', () => {
    const health = healthOf(2, [pod('successor'), second]);
    health.noteEvicted(first);
    assert.deepEqual(health.unplaced, [first]);
  });

  for (const [name, siblings, successor, expected] of [
    ['has a stranded successor when that finds no node', [], pod('next'), true],
    ['but not when it preempts', [], pod('next', { status: { nominatedNodeName: 'b' } }), false],
    ['nor when it has a node, and a quota refuses further replicas', [], pod('next', { on: 'b' }), false],
    ['nor for a replica that had no node before', [pod('stuck')], pod('next', { on: 'b' }), false],
  ]) {
    it(name, () => {
      const pods = [first].concat(siblings);
      const health = healthOf(3, pods);
      health.noteEvicted(first);
      pods[0] = successor;
      assert.equal(health.isSuccessorStranded(first), expected);
    });
  }

  it('is not placed when only the successor of the pod after it is', () => {
    const pods = [first, second];
    const health = healthOf(2, pods);
    health.noteEvicted(first);
    pods[0] = pod('successor');
    health.noteEvicted(second);
    pods[1] = pod('next', { on: 'b' });
    assert.deepEqual(health.unplaced, [first, second]);
  });
});

describe('a Ready pod', () => {
  it('is not healthy once its node has gone', () => {
    const pods = [pod('first', { on: 'a' }), pod('second', { on: 'gone' })];
    assert.equal(healthOf(2, pods, ['a']).of(owner('ReplicaSet')[0]).healthy, 1);
  });
});
