import type { Address } from '@snug/runtime';
import { flag, type Flag } from '../syntax/index.ts';
import { CLUSTER_FLAGS } from './cluster.ts';

const KLOG = { inert: 'Logs are JSON lines on stderr' };

const KLOG_FLAGS = {
  vmodule: flag.string('', 'Verbosity per source file', KLOG),
  logtostderr: flag.bool(true, 'Log to stderr and not to files', KLOG),
  alsologtostderr: flag.bool(false, 'Copy file logs to stderr', KLOG),
  alsologtostderrthreshold: flag.string('INFO', 'The lowest severity of that copy', KLOG),
  stderrthreshold: flag.string('INFO', 'The lowest severity on stderr', KLOG),
  'legacy-stderr-threshold-behavior': flag.bool(true, 'Disregard --stderrthreshold', KLOG),
  'log-dir': flag.string('', 'A folder for log files', KLOG),
  'log-file': flag.string('', 'A log file', KLOG),
  'log-file-max-size': flag.int(1800, 'The size of a log file, in MB', KLOG),
  'one-output': flag.bool(false, 'Write a line to one log file only', KLOG),
  'add-dir-header': flag.bool(false, 'Show source folders in log lines', KLOG),
  'skip-headers': flag.bool(false, 'Leave prefixes out of log lines', KLOG),
  'skip-log-headers': flag.bool(false, 'Leave banners out of log files', KLOG),
  'log-backtrace-at': flag.string(':0', 'Print a stack when this line logs', KLOG),
};

/** For every long-running process. Each adds `address`, and `LEADER_FLAGS` if it elects a leader. */
export const ROLE_FLAGS = {
  ...CLUSTER_FLAGS,
  'kube-api-qps': flag.float(50, 'Requests a second to each API group; negative is no limit'),
  'kube-api-burst': flag.float(100, 'Requests that may go at once before that rate applies', { min: 0 }),
  'vpa-object-namespace': flag.string('', 'Work in this one namespace; empty is all'),
  'ignored-vpa-object-namespaces': flag.list('', 'Namespaces to leave alone'),
  'feature-gates': flag.featureGates(),
  'time-scale': flag.float(
    1,
    "Run the model's time this many times faster: 1440 is a day a minute. kwok clusters only",
    { min: 1, max: 86_400 },
  ),
  'redis-prefix': flag.string(
    '',
    "Keeps this installation's keys apart in Redis; by default, the UID of kube-system",
  ),
  v: flag.int(4, 'Verbosity: 5 and above adds debug lines and stacks', { short: 'v' }),
  profiling: flag.bool(false, "Serve Go's profiler", { inert: "Use Node's --cpu-prof or --inspect" }),
  ...KLOG_FLAGS,
};

export const ROLE_ENVIRONMENT = `Environment:
  REDIS_URL   redis://host:port, rediss:// for TLS, redis+sentinel://host,host/master or redis+cluster://host,host
              (default redis://127.0.0.1:6379); also REDIS_PASSWORD, REDIS_SENTINEL_PASSWORD and REDIS_CA_FILE
  NAMESPACE   where Snug keeps its own objects (default kube-system)`;

export function addressFlag(port: number): Flag<Address> {
  return flag.address(`:${port}`, 'Where to serve /metrics, /health-check and /readyz');
}

export const LEADER_FLAGS = {
  'leader-elect': flag.bool(false, 'Work only while holding a Lease, so that several replicas can run'),
  'leader-elect-lease-duration': flag.duration('15s', 'The silence after which a standby takes over', {
    min: 1000,
  }),
  'leader-elect-renew-deadline': flag.duration(
    '10s',
    'How long the leader works without a renewal, before it exits',
  ),
  'leader-elect-retry-period': flag.duration('2s', 'The pause between attempts on the Lease', { min: 50 }),
  'leader-elect-resource-lock': flag.choice(['leases'], 'leases', 'The kind of lock'),
  'leader-elect-resource-namespace': flag.string('kube-system', "The Lease's namespace"),
};

export function leaseNameFlag(name: string): Flag<string> {
  return flag.string(name, "The Lease's name");
}
