// What `snug explain --json` prints and the dashboard draws. Amounts are millicores and bytes.
import type { Amounts, Resource } from '@snug/core/units';

/** One link of the chain from usage to request. */
export interface Step {
  label: string;
  /** The amounts after this step. A bound is absent where the step has none. */
  amount: number;
  lowerBound?: number;
  upperBound?: number;
  detail: string;
}

export interface HistogramView {
  /** Neighbouring buckets that span all those in use; the shares add up to 1. */
  buckets: { from: number; to: number; share: number }[];
  percentiles: { percentile: number; amount: number }[];
}

export interface ResourceExplanation {
  resource: Resource;
  steps: Step[];
  notes: string[];
  histogram?: HistogramView;
}

export interface ContainerExplanation {
  name: string;
  history: string;
  resources: ResourceExplanation[];
}

export interface Finding {
  reason: string;
  message: string;
  cure?: string;
}

export interface PodExplanation extends Finding {
  name: string;
  verdict: string;
  until?: string;
  containers: { name: string; request: Amounts; target: Amounts }[];
}

export interface Explanation {
  version: 1;
  namespace: string;
  name: string;
  target: string;
  mode: string;
  conditions: (Finding & { type: string; status: string })[];
  containers: ContainerExplanation[];
  pods: PodExplanation[];
  /** What limits this explanation. */
  notes: string[];
}
