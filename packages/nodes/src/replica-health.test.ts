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

  it('nor the successor of the pod before it', () => {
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
