import type { PodSpec, ResourceRequirements } from '../api/index.ts';
import type { SizingReason } from '../reasons/index.ts';
import type { Amounts, Resource } from '../units/index.ts';
import type { Allocation } from './context.ts';

/** One step that moved a value away from the recommendation. */
export interface Cap {
  reason: SizingReason;
  resource: Resource;
  of: 'request' | 'limit';
  from: number;
  to: number;
  /** The object behind it, such as `ResourceQuota compute`. */
  by?: string;
}

export interface ContainerSizing {
  name: string;
  /** Where it is in the pod's spec. */
  list: 'containers' | 'initContainers';
  index: number;
  /** What it has now; during a resize, what the kubelet has applied. */
  current: Allocation;
  /** What it has, or had, before Snug sizes it. */
  submitted: ResourceRequirements;
  /** Those of `submitted` that equalled a LimitRange's default at the time. */
  defaulted?: ResourceRequirements;
  /** Whose ratio of limit to request later resizes keep, where that is not `submitted`'s. */
  proportion?: ResourceRequirements;
  /** The status's target, for the resources that the policy controls. */
  recommended: Amounts;
  /** The status's uncapped target, where a maximum keeps `recommended` below it. */
  uncapped?: Amounts;
  /** The request that it should settle on, without any boost. A resource that is left alone is absent. */
  target: Amounts;
  /** Always lowerBound <= target <= upperBound. An absent bound is no bound. */
  lowerBound: Amounts;
  upperBound: Amounts;
  /** Everything that it would have afterwards, boost and untouched values included. */
  next: Allocation;
  /** The values to write, as text for the API. */
  write: ResourceRequirements;
  /** `applied` to a new pod; in a resize, `kept` while it lasts and then `removed`. */
  boost?: 'applied' | 'kept' | 'removed';
  /** In the order in which they applied. */
  caps: Cap[];
}

export interface Refusal {
  reason: SizingReason;
  message: string;
}

export interface PodSizing {
  /** Every managed container, with or without a recommendation. */
  containers: ContainerSizing[];
  /** The pod's spec afterwards, for checking where it fits. */
  spec: PodSpec;
  /** Some request or limit would differ from the pod's spec, a new boost aside. */
  differs: boolean;
  /** The API server refuses a resize that does this. */
  changesQos: boolean;
  /** Set when the API server would refuse the pod at any size that Snug may give it. */
  refusal?: Refusal;
}
