import { CADVISOR_SCHEMA } from '@snug/kube/prometheus';
import { flag } from '../syntax/index.ts';
import { CLUSTER_FLAGS, NAMESPACE_FLAGS } from './cluster.ts';
import { ESTIMATION_FLAGS } from './estimation.ts';
import { outputFlags } from './output.ts';
import { PRICE_FLAGS } from './prices.ts';
import { PARTIAL_ANSWER_FLAGS, PROMETHEUS_ACCESS_FLAGS, usageSchemaFlags } from './prometheus.ts';

export const REPORT_HISTORY_FLAGS = {
  ...PROMETHEUS_ACCESS_FLAGS,
  ...PARTIAL_ANSWER_FLAGS,
  'history-length': flag.duration('8d', 'How much history to read', { min: 60_000 }),
  'history-resolution': flag.duration('5m', 'The step of that history, at least twice the scrape interval', {
    min: 1000,
  }),
  ...usageSchemaFlags(CADVISOR_SCHEMA),
  ...ESTIMATION_FLAGS,
};

export const REPORT_FLAGS = {
  ...CLUSTER_FLAGS,
  ...NAMESPACE_FLAGS,
  ...outputFlags('table', 'csv', 'markdown', 'yaml'),
  ...PRICE_FLAGS,
  'fail-over': flag.string('', 'Exit with 1 when more is wasted than this share (30%) or monthly cost (500)'),
  'prometheus-address': flag.string(
    '',
    "Recommend from this Prometheus's history, in place of reading VPAs. The flags below apply to it alone",
    { secret: true },
  ),
  ...REPORT_HISTORY_FLAGS,
};
