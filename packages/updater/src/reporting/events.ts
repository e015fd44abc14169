import { keyOf, type Condition, type Vpa } from '@snug/core/api';
import { needsPerson } from '@snug/core/reasons';
import type { Action } from '@snug/core/updates';
import { API, EventRecorder, type KubeClient } from '@snug/kube';
import type { Logger } from '@snug/runtime';

const WORDING = {
  evict: { verb: 'evict', done: 'Evicted', onPod: 'EvictedByVPA', onVpa: 'EvictedPod' },
  resize: { verb: 'resize', done: 'Resized', onPod: 'InPlaceResizedByVPA', onVpa: 'ResizedPod' },
  surge: {
    verb: 'start a successor for',
    done: 'Started a successor for',
    onPod: 'ReplacedByVPA',
    onVpa: 'ReplacedPod',
  },
};

export function describeAction({ kind, pod, reason, message }: Action, tense: 'verb' | 'done'): string {
  return `${WORDING[kind][tense]} pod ${pod.metadata.name} (${reason}): ${message}`;
}

/** Tells of actions and of what blocks them, in Kubernetes events and in the log. */
export class UpdaterEvents {
  private readonly recorder: EventRecorder;

  constructor(private readonly context: { kube: KubeClient; log: Logger }) {
    this.recorder = new EventRecorder(context, 'vpa-updater');
  }

  acted(vpa: Vpa, action: Action): void {
    const { kind, pod, reason, message: change } = action;
    const message = describeAction(action, 'done');
    this.recorder.record(API.pods, pod, { type: 'Normal', reason: WORDING[kind].onPod, message });
    this.recorder.record(API.vpas, vpa, { type: 'Normal', reason: WORDING[kind].onVpa, message });
    this.context.log.info(
      { vpa: keyOf(vpa), pod: pod.metadata.name, reason, change },
      `${WORDING[kind].done} a pod`,
    );
  }

  failed(vpa: Vpa, { kind, pod }: Action, err: unknown): void {
    this.context.log.warn(
      { vpa: keyOf(vpa), pod: pod.metadata.name, err },
      `Could not ${WORDING[kind].verb} a pod`,
    );
  }

  /** For a new `Settled` condition: an event when it needs a person, or stands in for an action. */
  settledChanged(vpa: Vpa, settled: Condition): void {
    const { reason = '', message = '' } = settled;
    const isWarning = needsPerson(settled);
    if (!isWarning && reason !== 'DryRun') return;
    this.recorder.record(API.vpas, vpa, { type: isWarning ? 'Warning' : 'Normal', reason, message });
    this.context.log.info({ vpa: keyOf(vpa), reason, detail: message }, 'An update is held back');
  }

  flush(): Promise<void> {
    return this.recorder.flush();
  }
}
