import { isSidecar, type Container, type PodSpec, type ResourceRequirements } from '../api/index.ts';

export type Role = 'app' | 'sidecar' | 'init';

export interface Place {
  container: Container;
  role: Role;
  list: 'containers' | 'initContainers';
  index: number;
}

/** Every container of a pod: the ordinary ones, then the init containers in their order. */
export function placesOf(spec: PodSpec): Place[] {
  return [
    ...spec.containers.map((container, index): Place => ({
      container,
      role: 'app',
      list: 'containers',
      index,
    })),
    ...(spec.initContainers ?? []).map((container, index): Place => {
      return { container, role: isSidecar(container) ? 'sidecar' : 'init', list: 'initContainers', index };
    }),
  ];
}

/** As Kubernetes counts a pod: what runs together, or the peak while it starts if that is larger. */
export function sumAsPod<T>(
  parts: readonly T[],
  roleOf: (part: T) => Role,
  amountIn: (part: T) => number,
): number {
  let running = 0;
  let sidecars = 0;
  let peak = 0;
  for (const part of parts) {
    const [role, amount] = [roleOf(part), amountIn(part)];
    if (role === 'init') peak = Math.max(peak, sidecars + amount);
    else running += amount;
    if (role === 'sidecar') sidecars += amount;
  }
  return Math.max(running, peak);
}

export function withResources(
  spec: PodSpec,
  resourcesOf: (container: Container) => ResourceRequirements,
): PodSpec {
  const replace = (container: Container): Container => ({ ...container, resources: resourcesOf(container) });
  const containers = spec.containers.map(replace);
  return spec.initContainers
    ? { ...spec, containers, initContainers: spec.initContainers.map(replace) }
    : { ...spec, containers };
}
