import { UsageError } from '@snug/runtime';

/** The comma-separated parts of `--node-group-auto-discovery=<provider>:<parts>`. */
export function discoveryParts(text: string, provider: string, example: string): string[] {
  const [, name = '', parts = ''] = /^([^:]*):?(.*)$/s.exec(text.trim()) ?? [];
  if (name.toLowerCase() !== provider) throw badDiscovery(text, example);
  return parts.split(',').flatMap((part) => part.trim() || []);
}

export function badDiscovery(text: string, example: string): UsageError {
  return new UsageError(`--node-group-auto-discovery=${text} cannot be read: write one like ${example}`);
}
