import { isSidecar, type PodSpec } from '../api/index.ts';

export interface HostPort {
  port: number;
  protocol: string;
  /** Empty for every address. */
  address: string;
}

export function hostPortsOf({ containers, initContainers = [], hostNetwork }: PodSpec): HostPort[] {
  if (!containers.some(({ ports }) => ports) && initContainers.length === 0) return [];
  return [...containers, ...initContainers.filter(isSidecar)]
    .flatMap((container) => container.ports ?? [])
    .map(({ hostPort, containerPort, protocol, hostIP = '' }) => ({
      port: hostPort || (hostNetwork && containerPort) || 0,
      protocol: protocol || 'TCP',
      address: hostIP === '0.0.0.0' ? '' : hostIP,
    }))
    .filter(({ port }) => port > 0);
}

export function portsClash(a: HostPort, b: HostPort): boolean {
  return (
    a.port === b.port && a.protocol === b.protocol && (!a.address || !b.address || a.address === b.address)
  );
}
