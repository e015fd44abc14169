import type { KubeObject } from './meta.ts';
import type { PodTemplate } from './pod.ts';
import type { LabelSelector } from './selector.ts';

/** A controller of any kind, built in or custom, in one shape. */
export interface Workload extends KubeObject {
  apiVersion: string;
  kind: string;
  /** Pods wanted: for a DaemonSet, the nodes it should run on. Absent when the kind does not say. */
  replicas?: number;
  selector?: LabelSelector;
  template?: PodTemplate;
  /** Its controller is still moving pods to a new template. */
  rollingOut?: boolean;
  /** A Deployment's rollouts are on hold. */
  isPaused?: boolean;
  /** Why its controller cannot create a pod, for the kinds that say. */
  creationFailure?: string;
  /** How long a new pod must stay Ready to count as available. */
  minReadySeconds?: number;
  /** A StatefulSet's. `isOrdered` if it creates a pod only once all before it are Ready. */
  ordinals?: { start: number; isOrdered: boolean };
  /** A DaemonSet that starts a node's new pod before the old one goes. */
  surges?: boolean;
  /** Under `OnDelete`, the label of pods that were made from the present template. */
  stagedRevision?: { label: string; value: string };
  /** A StatefulSet makes its pods below this ordinal from the revision with this label. */
  partition?: { ordinal: number; label: string; value: string };
}
