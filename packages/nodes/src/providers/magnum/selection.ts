import { UsageError } from '@snug/runtime';
import { badDiscovery, discoveryParts } from '../discovery-flag.ts';

export interface NamedGroup {
  name: string;
  minSize: number;
  maxSize: number;
}

/** Groups are named or discovered by role, never both. */
export interface Selection {
  named: NamedGroup[];
  roles: string[];
}

const EXAMPLE = 'magnum:role=worker,batch';

export function readSelection(nodeFlags: string[], discoveryFlags: string[]): Selection {
  if (nodeFlags.length > 0 === discoveryFlags.length > 0) {
    throw new UsageError(`Give either --nodes=<min>:<max>:<name> or --node-group-auto-discovery=${EXAMPLE}`);
  }
  return { named: nodeFlags.map(readNamedGroup), roles: discoveryFlags.flatMap(readRoles) };
}

function readNamedGroup(text: string): NamedGroup {
  const [, min, max, name] = /^\s*(\d{1,9})\s*:\s*(\d{1,9})\s*:\s*(\S+)\s*$/.exec(text) ?? [];
  if (!name || Number(min) > Number(max)) {
    throw new UsageError(`--nodes=${text} cannot be read: write <min>:<max>:<name>, such as 0:5:batch`);
  }
  return { name, minSize: Number(min), maxSize: Number(max) };
}

function readRoles(text: string): string[] {
  const parts = discoveryParts(text, 'magnum', EXAMPLE);
  if (!/^role\s*=\s*\S/i.test(parts[0] ?? '')) throw badDiscovery(text, EXAMPLE);
  return parts.map((part) => part.replace(/^role\s*=\s*/i, ''));
}
