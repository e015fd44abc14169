import { flag } from '../syntax/index.ts';
import { CLUSTER_FLAGS, NAMESPACE_FLAGS } from './cluster.ts';
import { outputFlags } from './output.ts';
import { PRICE_FLAGS } from './prices.ts';

export const REPORT_FLAGS = {
  ...CLUSTER_FLAGS,
  ...NAMESPACE_FLAGS,
  ...outputFlags('table', 'csv', 'markdown', 'yaml'),
  ...PRICE_FLAGS,
  'fail-over': flag.string('', 'Exit with 1 when more is wasted than this share (30%) or monthly cost (500)'),
  'prometheus-address': flag.string(
    '',
    "Recommend from this Prometheus's history, in place of reading VPAs",
    { secret: true },
  ),
  'prometheus-bearer-token-file': flag.string('', 'A file that holds a token for Prometheus'),
  'prometheus-insecure': flag.bool(false, 'Accept any certificate from Prometheus'),
  'history-length': flag.duration('8d', 'How much history to read', { min: 60_000 }),
  'history-resolution': flag.duration('5m', 'The step of that history, at least twice the scrape interval', {
    min: 1000,
  }),
  'history-cpu-metric': flag.string('container_cpu_usage_seconds_total', 'The counter of CPU seconds'),
  'history-memory-metric': flag.string('container_memory_working_set_bytes', 'The gauge of memory in use'),
  'prometheus-cadvisor-job-name': flag.string('', 'The job that scrapes them; empty is any'),
  'container-namespace-label': flag.string('namespace', 'Their label for the namespace'),
  'container-pod-name-label': flag.string('pod', 'Their label for the pod'),
  'container-name-label': flag.string('container', 'Their label for the container'),
};
