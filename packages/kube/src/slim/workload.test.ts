import assert from 'node:assert/strict';
import { API } from '../transport/resources.ts';
import { slimWorkload } from './workload.ts';

describe('whether a workload is rolling out', () => {
  const twoRevisions = { currentRevision: 'a', updateRevision: 'b', replicas: 3 };
  for (const [name, resource, spec, status, expected] of [
    [
      'a Deployment with pods of an old template',
      API.deployments,
      {},
      { replicas: 3, updatedReplicas: 1 },
      true,
    ],
    ['a Deployment whose change is not yet seen', API.deployments, {}, { observedGeneration: 1 }, true],
    [
      'a Deployment that only lacks a pod',
      API.deployments,
      { replicas: 2 },
      { replicas: 1, updatedReplicas: 1 },
      false,
    ],
    ['a paused Deployment', API.deployments, { paused: true }, { replicas: 3, updatedReplicas: 1 }, false],
    ['a StatefulSet between revisions', API.statefulSets, {}, { ...twoRevisions, updatedReplicas: 1 }, true],
    [
      'a StatefulSet at rest on its partition',
      API.statefulSets,
      { updateStrategy: { rollingUpdate: { partition: 2 } } },
      { ...twoRevisions, updatedReplicas: 1 },
      false,
    ],
    [
      'a DaemonSet with old pods',
      API.daemonSets,
      {},
      { currentNumberScheduled: 2, updatedNumberScheduled: 1 },
      true,
    ],
    [
      'a DaemonSet that updates on delete',
      API.daemonSets,
      { updateStrategy: { type: 'OnDelete' } },
      { currentNumberScheduled: 2 },
      false,
    ],
    [
      'such a StatefulSet whose change is not yet seen',
      API.statefulSets,
      { updateStrategy: { type: 'OnDelete' } },
      { observedGeneration: 1 },
      true,
    ],
  ]) {
    it(`${name}: ${expected}`, () => {
      const raw = {
        metadata: { name: 'web', generation: 2 },
        spec,
        status: { observedGeneration: 2, ...status },
      };
      assert.equal(slimWorkload(resource, raw).rollingOut, expected);
    });
  }
});
