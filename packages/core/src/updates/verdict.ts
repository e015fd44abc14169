import type { Pod, ResourceRequirements } from '../api/index.ts';
import type { UpdaterReason } from '../reasons/index.ts';
import type { PodSizing } from '../sizing/index.ts';
import type { Resource } from '../units/index.ts';

export interface Change {
  container: string;
  resource: Resource;
  of: 'request' | 'limit';
  /** Absent when the container has none now. */
  from?: number;
  to: number;
}

export interface Obstacle {
  reason: UpdaterReason;
  /** With figures and fixed times, never a countdown, because it ends up in the VPA's status. */
  message: string;
  /** When time alone will change this. */
  untilMs?: number;
}

export interface ContainerResize {
  name: string;
  list: 'containers' | 'initContainers';
  resources: ResourceRequirements;
}

/** `surge` starts a new pod before the old one goes. `wait` is due but held back; `keep` is not due. */
export type Decision = Obstacle &
  (
    | { kind: 'keep' }
    | { kind: 'wait'; replacement?: Pod }
    | {
        kind: 'resize';
        resizes: ContainerResize[];
        /** Where the pod was not assessed for a resize. */
        sizing?: PodSizing;
      }
    | {
        kind: 'evict' | 'surge';
        replacement: Pod;
        nodeName?: string;
        /** An eviction that was cut off has spent the budget on this pod, so only its deletion is left. */
        isGranted?: boolean;
      }
  );

/** What was found out about a pod on the way to a decision. */
export interface Findings {
  pod: Pod;
  /** Absent when the pod was not looked at, as in mode Off. */
  sizing?: PodSizing;
  changes: Change[];
  /** Higher goes first, within a VPA and between VPAs. Zero when the pod is not due. */
  urgency: number;
}

export type Verdict = Decision & Findings;
export type Action = Extract<Verdict, { kind: 'resize' | 'evict' | 'surge' }>;
export type Eviction = Exclude<Action, { kind: 'resize' }>;

export function isAction(verdict: Verdict): verdict is Action {
  return verdict.kind !== 'keep' && verdict.kind !== 'wait';
}
