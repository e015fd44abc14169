import type { LeaseTiming, Scope } from '@snug/kube';
import { UsageError, type Address, type Logger } from '@snug/runtime';
import type { LEADER_FLAGS, ROLE_FLAGS } from '../flags/role.ts';
import type { FlagTable, FlagValues } from '../syntax/index.ts';

export type LeaderFlags = FlagValues<typeof LEADER_FLAGS> & { 'leader-elect-resource-name': string };
export type RoleFlags = FlagValues<typeof ROLE_FLAGS> & { address: Address };

export interface RoleInvocation {
  flags: RoleFlags | (RoleFlags & LeaderFlags);
  given: ReadonlySet<string>;
  positionals: string[];
}

export function scopeOf(flags: RoleFlags): Scope {
  const { 'vpa-object-namespace': namespace, 'ignored-vpa-object-namespaces': ignoredNamespaces } = flags;
  if (namespace && ignoredNamespaces.length > 0) {
    throw new UsageError('Give --vpa-object-namespace or --ignored-vpa-object-namespaces, not both');
  }
  return { namespace: namespace || undefined, ignoredNamespaces };
}

export function leaseTimingOf(flags: LeaderFlags): LeaseTiming {
  const timing = {
    durationMs: flags['leader-elect-lease-duration'],
    renewDeadlineMs: flags['leader-elect-renew-deadline'],
    retryPeriodMs: flags['leader-elect-retry-period'],
  };
  if (timing.renewDeadlineMs >= timing.durationMs || timing.renewDeadlineMs <= 1.2 * timing.retryPeriodMs) {
    throw new UsageError(
      '--leader-elect-renew-deadline must be under the lease duration, and over 1.2 times the retry period',
    );
  }
  return timing;
}

/** Logs the flags that were given, without secrets, and warns once of those that do nothing. */
export function logInvocation(
  log: Logger,
  table: FlagTable,
  { flags, given, positionals }: RoleInvocation,
): void {
  const shown = Object.entries(flags)
    .filter(([name]) => given.has(name) && !table[name]?.inert)
    .map(([name, value]) => [name, table[name]?.secret ? '(hidden)' : withoutUrlCredentials(value)]);
  log.info({ flags: Object.fromEntries(shown) }, 'Starting');

  const inert = [...given].flatMap((name) => (table[name]?.inert ? [[`--${name}`, table[name].inert]] : []));
  if (inert.length > 0) log.warn({ flags: Object.fromEntries(inert) }, 'These flags have no effect in Snug');
  // Only the count: a stray word may be half of a password.
  if (positionals.length > 0) {
    log.warn(
      { count: positionals.length },
      'Ignored stray arguments. A boolean flag takes its value as --flag=false',
    );
  }
}

function withoutUrlCredentials(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  // An address may come without its scheme, and a token after its path.
  return value.replace(/(\/\/|^(?=[^/@:]*:(?!\/\/))).*@/, '$1(hidden)@').replace(/\?[\w-]+=.*/, '?(hidden)');
}
