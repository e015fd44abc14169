import assert from 'node:assert/strict';
import { daemon, node, snapshotOf } from '../../../../test/fixtures/fit-examples.ts';
import { largestRooms } from '../fit/index.ts';
import { expectedDaemons } from './expected-daemons.ts';

const daemonSet = (name, cpu, spec?, metadata?) => ({
  kind: 'DaemonSet',
  metadata: { name, uid: name, ...metadata },
  template: { spec: { containers: [{ name: 'app', resources: { requests: { cpu } } }], ...spec } },
});
const podOf = (name, cpu) =>
  daemon(name, {
    cpu,
    on: 'a',
    metadata: { ownerReferences: [{ kind: 'DaemonSet', uid: name, controller: true }] },
  });
const tainted = (key) => ({ taints: [{ key, effect: 'NoSchedule' }] });
const logs = daemonSet('logs', '100m');

describe("a daemon's room on a node of four cores", () => {
  for (const [name, others, expected, { pods = [], ...nodeOptions } = {}] of [
    ['is all of it, beside no other', [], 4000],
    ['leaves out the daemons that are still to come', [logs, daemonSet('dns', '250m')], 3650],
    ['also while the node starts', [logs], 3900, tainted('node.kubernetes.io/not-ready')],
    ['counts one that is there once, at its own size', [logs], 3500, { pods: [podOf('logs', '500m')] }],
    ['counts none that a taint keeps off', [logs], 4000, tainted('team')],
    ['nor one for other nodes', [daemonSet('gpu', '1', { nodeSelector: { gpu: 'true' } })], 4000],
    ['nor one that is being deleted', [daemonSet('old', '1', {}, { deletionTimestamp: 'now' })], 4000],
    ['nor one that could never fit', [daemonSet('huge', '8'), logs], 3900],
  ]) {
    it(name, () => {
      const snapshot = snapshotOf([node('a', nodeOptions)], pods);
      const daemonSets = [daemonSet('own', '1'), others].flat();
      const [room] = largestRooms(snapshot, podOf('own', '1'), (each) => expectedDaemons(each, daemonSets));
      assert.equal(room.cpu, expected);
    });
  }
});
