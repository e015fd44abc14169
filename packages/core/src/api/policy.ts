import { RESOURCES, type Resource } from '../units/index.ts';
import type { FeatureGates } from './feature-gates.ts';
import { isSidecar, type Container, type PodSpec } from './pod.ts';
import { UPDATE_MODES, type ContainerPolicy, type ContainerRecommendation } from './vpa.ts';
import type { UpdateMode, Vpa } from './vpa.ts';

/** A mode that this release does not know changes nothing. */
export function modeOf(vpa: Vpa): UpdateMode {
  const mode = vpa.spec.updatePolicy?.updateMode || 'Recreate';
  return UPDATE_MODES.find((known) => known === mode) ?? 'Off';
}

export function evictsPods(vpa: Vpa): boolean {
  return !['Off', 'Initial', 'InPlace'].includes(modeOf(vpa));
}

/** The first entry with the container's name, else the last `*`. Entries are never merged. */
export function policyFor(vpa: Vpa, containerName: string): ContainerPolicy | undefined {
  const policies = vpa.spec.resourcePolicy?.containerPolicies;
  return (
    policies?.find((policy) => policy.containerName === containerName) ??
    policies?.findLast((policy) => policy.containerName === '*')
  );
}

/** Reads a resource's name in any letter case. */
export function resourceNamed(name: string): Resource | undefined {
  return RESOURCES.find((resource) => resource === name.trim().toLowerCase());
}

export function controlledResources(policy: ContainerPolicy | undefined): readonly Resource[] {
  if (policy?.mode === 'Off') return [];
  const named = policy?.controlledResources?.map(resourceNamed);
  return named ? RESOURCES.filter((resource) => named.includes(resource)) : RESOURCES;
}

export function hasStartupBoost(vpa: Vpa): boolean {
  const policies = vpa.spec.resourcePolicy?.containerPolicies ?? [];
  return [vpa.spec, ...policies].some(({ startupBoost }) => startupBoost?.cpu !== undefined);
}

/** The ordinary containers, and the native sidecars that the gate or a policy of their own brings in. */
export function managedContainers(spec: PodSpec, vpa: Vpa, gates: FeatureGates): Container[] {
  if (!spec.initContainers) return spec.containers;
  const isManaged = ({ name }: Container): boolean =>
    gates.NativeSidecar || policyFor(vpa, name)?.containerName === name;
  return [...spec.containers, ...spec.initContainers.filter(isSidecar).filter(isManaged)];
}

export function recommendationFor(vpa: Vpa, containerName: string): ContainerRecommendation | undefined {
  return vpa.status?.recommendation?.containerRecommendations?.find(
    (recommendation) => recommendation.containerName === containerName,
  );
}
