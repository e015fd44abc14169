import assert from 'node:assert/strict';
import fc from 'fast-check';
import {
  apartFrom,
  daemon,
  HOST,
  mirror,
  node,
  pod,
  snapshotOf,
  spreadOver,
} from '../../../../test/fixtures/fit-examples.ts';
import { FitCheck, largestRooms } from './index.ts';

const oneOf = fc.constantFrom;
const nodeName = oneOf('a', 'b', 'c');
const podName = oneOf('p', 'q', 'r', 's');
const rules = oneOf(
  {},
  { affinity: apartFrom('web') },
  { topologySpreadConstraints: spreadOver(HOST) },
  { ports: [{ hostPort: 80 }] },
);
const change = fc.oneof(
  fc
    .tuple(nodeName, oneOf('2', '4'), oneOf(10, 3600))
    .map(([name, cpu, ageSeconds]) => ({ name, node: node(name, { cpu, pods: 3, ageSeconds }) })),
  nodeName.map((name) => ({ name, node: null })),
  fc
    .tuple(podName, nodeName, oneOf('1', '2'), rules, oneOf(pod, pod, daemon, mirror))
    .map(([name, on, cpu, more, make]) => ({ name, pod: make(name, { on, cpu, ...more }) })),
  podName.map((name) => ({ name, pod: null })),
);

function apply(snapshot, changes) {
  for (const { name, node, pod } of changes) {
    if (node) snapshot.setNode(node);
    else if (pod) snapshot.setPod(pod);
    else if (node === null) snapshot.removeNode(name);
    else snapshot.removePod(`shop/${name}`);
  }
}

function answers(snapshot, probe) {
  // Which sibling stands for a late mirror pod depends on the order of events, so those nodes are left out.
  const hosts = [...snapshot.hosts.values()].map((host) => [
    host.name,
    snapshot.lateMirrors(host).length > 0 ? 'late' : new FitCheck(snapshot, probe).refusal(host)?.filter,
  ]);
  return [new Map(hosts), largestRooms(snapshot, probe).map(({ cpu }) => cpu)];
}

describe('the fit snapshot', () => {
  const changes = fc.array(change, { maxLength: 20, size: 'max' });
  const probes = rules.map((more) => pod('probe', { cpu: '1', ...more }));

  it('answers after any changes, and after a trial of more, as one built afresh would', () => {
    const property = fc.property(changes, changes, probes, (real, imagined, probe) => {
      const snapshot = snapshotOf([]);
      for (const each of real) {
        apply(snapshot, [each]);
        answers(snapshot, probe);
      }
      snapshot.trial(() => {
        snapshot.trial(
          () => apply(snapshot, imagined),
          () => true,
        );
        answers(snapshot, probe);
      });
      const latest = [...new Map(real.map((each) => [each.name, each])).values()];
      const fresh = snapshotOf(
        latest.flatMap((each) => each.node ?? []),
        latest.flatMap((each) => each.pod ?? []),
      );
      assert.deepEqual(answers(snapshot, probe), answers(fresh, probe));
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('takes back a trial that throws', () => {
    const snapshot = snapshotOf([node('a')]);
    assert.throws(() =>
      snapshot.trial(() => {
        snapshot.removeNode('a');
        throw new Error('halfway');
      }),
    );
    assert.ok(snapshot.hosts.has('a'));
  });
});
