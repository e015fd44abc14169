import assert from 'node:assert/strict';
import { daemon, node, snapshotOf } from '../../../../test/fixtures/fit-examples.ts';
import { size, vpaWith } from '../../../../test/fixtures/sizing-examples.ts';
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

describe('a daemon on a node of four cores, by default with a target of six', () => {
  for (const [name, others, expected, { pods = [], target = '6', request = '100m', ...nodeOptions } = {}] of [
    ['has all of it, beside no other', [], 4000],
    ['leaves room for the daemons that are still to come', [logs, daemonSet('dns', '250m')], 3650],
    ['also while the node starts', [logs], 3900, tainted('node.kubernetes.io/not-ready')],
    ['counts one that is there once, at its own size', [logs], 3500, { pods: [podOf('logs', '500m')] }],
    ['counts none that a taint keeps off', [logs], 4000, tainted('team')],
    ['nor one for other nodes', [daemonSet('gpu', '1', { nodeSelector: { gpu: 'true' } })], 4000],
    ['nor one that is being deleted', [daemonSet('old', '1', {}, { deletionTimestamp: 'now' })], 4000],
    ['leaves a quarter at most', [daemonSet('large', '3')], 3000],
    ["and keeps its template's size", [daemonSet('large', '3')], 3500, { request: '3500m' }],
    ['has a target that fits in full', [daemonSet('large', '3')], 3900, { target: '3900m' }],
  ]) {
    it(name, () => {
      const snapshot = snapshotOf([node('a', nodeOptions)], pods);
      const [own, daemonSets] = [podOf('own', request), [daemonSet('own', request), others].flat()];
      const nodeRooms = largestRooms(snapshot, own, (each) => expectedDaemons(each, daemonSets));
      const { containers } = size(own.spec, vpaWith({ app: { cpu: target } }), { nodeRooms });
      assert.equal(containers[0].next.requests.cpu, expected);
    });
  }
});
