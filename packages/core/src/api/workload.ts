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
}
