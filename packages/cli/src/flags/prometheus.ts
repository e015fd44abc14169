import { readFileSync } from 'node:fs';
import { SECOND_MS } from '@snug/core/units';
import {
  parseLabelFilter,
  type PrometheusOptions,
  type TimeRange,
  type UsageSchema,
} from '@snug/kube/prometheus';
import { UsageError } from '@snug/runtime';
import { flag, flagType, type Flag, type FlagValues } from '../syntax/index.ts';

const SECRET = { secret: true } as const;

/** How to talk to a Prometheus server. Each command adds its own flag for the address. */
export const PROMETHEUS_ACCESS_FLAGS = {
  'prometheus-insecure': flag.bool(false, 'Accept any certificate from Prometheus'),
  'prometheus-query-timeout': flag.duration('5m', 'The limit on one query', { min: SECOND_MS }),
  'prometheus-bearer-token': flag.string('', 'A bearer token for Prometheus', SECRET),
  'prometheus-bearer-token-file': flag.string('', 'A file that holds that token, read anew for each query'),
  'prometheus-tenant': flag.string(
    '',
    'The tenant to read, sent as X-Scope-OrgID, as Mimir and Cortex want it',
  ),
  username: flag.string('', 'A user for basic authentication to Prometheus; or set PROMETHEUS_USERNAME'),
  password: flag.string('', "That user's password; or set PROMETHEUS_PASSWORD", SECRET),
};

export const PARTIAL_ANSWER_FLAGS = {
  'prometheus-accept-partial': flag.bool(
    false,
    'Take history that comes with a warning, as when a remote store is down',
  ),
};

/** What the usage series are called, with defaults from `schema`. */
export function usageSchemaFlags(schema: UsageSchema): Record<SchemaFlagName, Flag<string>> {
  return {
    'history-cpu-metric': flag.string(schema.cpuMetric, 'The counter of CPU seconds'),
    'history-memory-metric': flag.string(schema.memoryMetric, 'The gauge of memory bytes'),
    'prometheus-cadvisor-job-name': flag.string(schema.job, 'The job label of those series; empty is any'),
    'container-namespace-label': flag.string(schema.namespaceLabel, 'Their label for the namespace'),
    'container-pod-name-label': flag.string(schema.podLabel, 'Their label for the pod'),
    'container-name-label': flag.string(schema.containerLabel, 'Their label for the container'),
    'prometheus-label-filter': flagType<string>('matchers', parseLabelFilter)(
      '',
      'More labels that they must have, such as cluster="prod"',
    ),
  };
}

type SchemaFlagName =
  | `history-${'cpu' | 'memory'}-metric`
  | `prometheus-${'cadvisor-job-name' | 'label-filter'}`
  | `container-${'namespace' | 'pod-name' | 'name'}-label`;

export function usageSchemaFrom(flags: Record<SchemaFlagName, string>): UsageSchema {
  const filter = flags['prometheus-label-filter'];
  return {
    cpuMetric: flags['history-cpu-metric'],
    memoryMetric: flags['history-memory-metric'],
    job: flags['prometheus-cadvisor-job-name'],
    namespaceLabel: flags['container-namespace-label'],
    podLabel: flags['container-pod-name-label'],
    containerLabel: flags['container-name-label'],
    ...(filter && { filter }),
  };
}

/** Throws when credentials of two kinds are given, or when the token's file cannot be read. */
export function prometheusOptionsFrom(
  address: string,
  flags: FlagValues<typeof PROMETHEUS_ACCESS_FLAGS>,
  env: NodeJS.ProcessEnv = process.env,
): PrometheusOptions {
  const kinds = (['prometheus-bearer-token', 'prometheus-bearer-token-file', 'username'] as const).filter(
    (name) => flags[name],
  );
  if (kinds.length > 1)
    throw new UsageError(`Give only one of ${kinds.map((name) => `--${name}`).join(' and ')}`);

  const { 'prometheus-bearer-token': token, 'prometheus-bearer-token-file': tokenFile } = flags;
  const readToken = (): string => {
    try {
      return tokenFile ? readFileSync(tokenFile, 'utf8').trim() : token;
    } catch (cause) {
      throw new Error('Cannot read --prometheus-bearer-token-file', { cause });
    }
  };
  const username = flags.username || env.PROMETHEUS_USERNAME;
  return {
    address,
    insecure: flags['prometheus-insecure'],
    timeoutMs: flags['prometheus-query-timeout'],
    // The file may be filled later.
    bearerToken: readToken() || tokenFile ? readToken : undefined,
    ...(flags['prometheus-tenant'] && { tenant: flags['prometheus-tenant'] }),
    basicAuth: username
      ? { username, password: flags.password || (env.PROMETHEUS_PASSWORD ?? '') }
      : undefined,
  };
}

/** Ends on a whole step. Steps that moved with the clock would cut each burst in another place, and give other figures at each run. */
export function historyRangeFrom(
  flags: Record<'history-length' | 'history-resolution', number>,
  nowMs: number,
): TimeRange {
  const stepMs = flags['history-resolution'];
  const endMs = Math.floor(nowMs / stepMs) * stepMs;
  return { startMs: endMs - flags['history-length'], endMs, stepMs };
}
