export type Filter =
  | 'NodeName'
  | 'Unschedulable'
  | 'Taints'
  | 'NodeSelector'
  | 'NodeAffinity'
  | 'HostPorts'
  | 'PodSlots'
  | 'Resources'
  | 'Volumes'
  | 'TopologySpread'
  | 'PodAffinity'
  | 'PodAntiAffinity';

/** Why one node does not take a pod. */
export interface Refusal {
  filter: Filter;
  /** For people: `too little free cpu`. */
  detail: string;
}

export function describeRefusal({ filter, detail }: Refusal): string {
  return `${detail} (${filter})`;
}
