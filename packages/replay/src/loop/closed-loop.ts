import type { Vpa } from '@snug/core/api';
import { VpaModel, type EstimationSettings, type Strategy } from '@snug/core/estimation';
import type { UpdateSettings } from '@snug/core/updates';
import type { TraceSample } from '../trace/index.ts';
import { CONTAINER_NAME, SimulatedWorkload } from './simulated-workload.ts';
import { minutesRun } from './steps.ts';

export interface LoopSettings {
  vpa: Vpa;
  estimation: EstimationSettings;
  updates: UpdateSettings;
  /** Undefined for `classic`. */
  strategy: Strategy | undefined;
  containersInPod?: number;
}

/** The requests set at one moment, once the sample of that moment has been seen. */
export interface RequestChange extends TraceSample {
  action: 'create' | 'resize' | 'evict';
}

/** Feeds each sample to the recommender's model, and its recommendation to the updater's decisions. */
export function runClosedLoop(samples: readonly TraceSample[], settings: LoopSettings): RequestChange[] {
  const model = new VpaModel(settings.vpa, settings.estimation, settings.strategy);
  const workload = new SimulatedWorkload(settings.vpa, settings.updates);
  const changes: RequestChange[] = [];
  // The others have no usage here. They only take their shares of the pod's minimum.
  const containerNames = Array.from({ length: settings.containersInPod ?? 1 }, (_, index) =>
    index === 0 ? CONTAINER_NAME : `other-${index}`,
  );
  const spans = minutesRun(samples);

  for (const [index, { timeMs, cpuCores, memoryBytes }] of samples.entries()) {
    const minutes = spans[index] ?? 1;
    // Rounded up to whole millicores, as live samples are.
    const cpu = Math.ceil(Math.round(cpuCores * 1e9) / 1e6);
    model.addSample(CONTAINER_NAME, { timeMs, pod: 'replay', cpu, memory: memoryBytes, minutes });

    const [estimate] = model.recommend(timeMs, { containerNames });
    const action = estimate && workload.reconcile(estimate, timeMs);
    if (!action) continue;
    const { requests } = workload;
    changes.push({ timeMs, cpuCores: requests.cpu / 1000, memoryBytes: requests.memory, action });
  }
  return changes;
}
