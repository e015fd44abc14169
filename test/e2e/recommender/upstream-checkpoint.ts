import { formatTime } from '@snug/core/api';
import { DAY_MS } from '@snug/core/units';

export const KIND = 'VerticalPodAutoscalerCheckpoint';

/** Two days of 500m and 512Mi, as upstream writes them. */
export function upstreamCheckpoint(vpaName: string, changes = {}) {
  const referenceTimestamp = formatTime(Math.round(Date.now() / DAY_MS) * DAY_MS);
  const status = {
    version: 'v3',
    firstSampleStart: formatTime(Date.now() - 2 * DAY_MS),
    lastSampleStart: formatTime(Date.now()),
    totalSamplesCount: 2880,
    cpuHistogram: { referenceTimestamp, bucketWeights: { 25: 10000 }, totalWeight: 200 },
    memoryHistogram: { referenceTimestamp, bucketWeights: { 26: 10000 }, totalWeight: 6 },
    ...changes,
  };
  const spec = { vpaObjectName: vpaName, containerName: 'app' };
  return {
    apiVersion: 'autoscaling.k8s.io/v1',
    kind: KIND,
    metadata: { name: `${vpaName}-app`, annotations: { backup: 'daily' } },
    spec,
    status,
  };
}
export const FROM_UPSTREAM = { cpu: '587m', memory: '628694953' };
