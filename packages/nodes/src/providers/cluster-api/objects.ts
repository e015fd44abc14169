import type { KubeObject, ResourceList, StringMap, Taint } from '@snug/core/api';

export interface InfrastructureRef {
  /** v1beta1 */
  apiVersion?: string;
  /** v1beta2 */
  apiGroup?: string;
  kind: string;
  name: string;
}

/** A MachineDeployment, MachineSet or MachinePool. */
export interface Scalable extends KubeObject {
  kind: string;
  spec?: {
    clusterName?: string;
    replicas?: number;
    providerIDList?: string[];
    template?: {
      metadata?: { labels?: StringMap };
      spec?: { infrastructureRef?: InfrastructureRef; taints?: (Taint & { propagation?: string })[] };
    };
  };
  status?: { replicas?: number };
}

export interface Machine extends KubeObject {
  spec?: { clusterName?: string; providerID?: string };
  status?: {
    nodeRef?: { name: string };
    failureMessage?: string;
    deprecated?: { v1beta1?: { failureMessage?: string } };
  };
}

export interface InfrastructureTemplate extends KubeObject {
  status?: { capacity?: ResourceList; nodeInfo?: { operatingSystem?: string; architecture?: string } };
}

export function failureOf({ status }: Machine): string | undefined {
  return status?.failureMessage ?? status?.deprecated?.v1beta1?.failureMessage;
}
