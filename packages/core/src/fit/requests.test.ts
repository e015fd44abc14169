import assert from 'node:assert/strict';
import { effectiveRequests } from './index.ts';

const asking = (cpu, more) => ({ name: 'app', resources: { requests: { cpu } }, ...more });
const sidecar = (cpu) => asking(cpu, { name: 'sidecar', restartPolicy: 'Always' });
const resizing = (cpu, reason) => ({
  containerStatuses: [{ name: 'app', resources: { requests: { cpu } }, allocatedResources: { cpu } }],
  conditions: reason && [{ type: 'PodResizePending', status: 'True', reason }],
});

describe("a pod's effective requests", () => {
  for (const [name, millicores, spec, status] of [
    [
      'are the start-up peak when that is larger, plus overhead',
      1250,
      { initContainers: [sidecar('200m'), asking('1'), sidecar('100m')], overhead: { cpu: '50m' } },
    ],
    ['count sidecars beside the containers', 800, { initContainers: [asking('600m'), sidecar('300m')] }],
    [
      'give way to a pod-level request',
      2050,
      { resources: { requests: { cpu: '2' } }, overhead: { cpu: '50m' } },
    ],
    [
      'take a limit for a missing request',
      3000,
      { containers: [{ name: 'app', resources: { limits: { cpu: '3' } } }] },
    ],
    ['keep the old size until a shrink is done', 900, {}, resizing('900m')],
    ['count the new size of a deferred growth', 500, {}, resizing('100m', 'Deferred')],
    ['leave out an infeasible growth', 100, {}, resizing('100m', 'Infeasible')],
  ]) {
    it(name, () => {
      const pod = { metadata: { name: 'p' }, spec: { containers: [asking('500m')], ...spec }, status };
      assert.equal(effectiveRequests(pod).cpu, millicores);
    });
  }
});
