import { namespaceOf, resourceNamed, type KubeObject, type TargetRef } from '@snug/core/api';
import type { UtilisationMetric } from '@snug/core/sizing';
import { ownerKey } from '../owners/owner-key.ts';
import { identityOf } from './identity.ts';

interface ResourceMetric {
  name: string;
  container?: string;
  target?: { averageUtilization?: number };
}

export interface RawHpa extends KubeObject {
  spec: {
    scaleTargetRef: TargetRef;
    minReplicas?: number;
    metrics?: { resource?: ResourceMetric; containerResource?: ResourceMetric }[];
  };
}

export interface UtilisationHpa extends KubeObject {
  targetKey: string;
  minReplicas: number;
  metrics: UtilisationMetric[];
}

/** Keeps only the metrics that depend on requests. */
export function slimHpa(raw: RawHpa): UtilisationHpa {
  const metrics = (raw.spec.metrics ?? []).flatMap((each): UtilisationMetric[] => {
    const metric = each.resource ?? each.containerResource;
    const resource =
      metric?.target?.averageUtilization === undefined ? undefined : resourceNamed(metric.name);
    return resource ? [{ hpaName: raw.metadata.name, resource, container: metric?.container }] : [];
  });
  return {
    metadata: identityOf(raw),
    targetKey: ownerKey(namespaceOf(raw), raw.spec.scaleTargetRef),
    minReplicas: raw.spec.minReplicas ?? 1,
    metrics,
  };
}
