import { LEANS, STRATEGY_NAMES } from '@snug/core/adaptive';
import { UPDATE_MODES } from '@snug/core/api';
import { SECOND_MS } from '@snug/core/units';
import { CADVISOR_SCHEMA } from '@snug/kube/prometheus';
import { flag } from '../syntax/index.ts';
import { ESTIMATION_FLAGS } from './estimation.ts';
import { outputFlags } from './output.ts';
import { PROMETHEUS_ACCESS_FLAGS, usageSchemaFlags } from './prometheus.ts';

const MODES_THAT_SET_REQUESTS = UPDATE_MODES.filter((mode) => mode !== 'Off');
const NO_KILLS = 'Nothing is OOM-killed in a replay';

export const REPLAY_HISTORY_FLAGS = {
  namespace: flag.string('default', "That workload's namespace", { short: 'n' }),
  'history-length': flag.duration('14d', 'How far back to read', { min: SECOND_MS }),
  'history-resolution': flag.duration('5m', 'The step to read at: at least two scrape intervals', {
    min: SECOND_MS,
  }),
  ...PROMETHEUS_ACCESS_FLAGS,
  ...usageSchemaFlags(CADVISOR_SCHEMA),
};

export const REPLAY_FLAGS = {
  strategy: flag.choice(['both', ...STRATEGY_NAMES], 'both', 'The strategy to replay'),
  mode: flag.choice(MODES_THAT_SET_REQUESTS, 'InPlaceOrRecreate', "The VPA's updateMode"),
  lean: flag.choice(LEANS, 'balanced', 'Which way adaptive errs, as snug.vpa/lean does on a VPA'),
  'warm-up': flag.duration('2d', 'The start of each series that is not scored', { min: 0 }),
  ...outputFlags('table'),
  'each-series': flag.bool(false, 'List every series in the table, also when there are more than ten'),
  html: flag.string('', 'Also write a self-contained page that plots usage against requests to this file'),
  'prometheus-address': flag.string('', 'Read the history of --workload from this server, instead of files'),
  workload: flag.string('', 'The workload to read from Prometheus, as kind/name'),
  ...REPLAY_HISTORY_FLAGS,
  ...ESTIMATION_FLAGS,
  'oom-bump-up-ratio': { ...ESTIMATION_FLAGS['oom-bump-up-ratio'], inert: NO_KILLS },
  'oom-min-bump-up-bytes': { ...ESTIMATION_FLAGS['oom-min-bump-up-bytes'], inert: NO_KILLS },
  'cpu-integer-post-processor-enabled': {
    ...ESTIMATION_FLAGS['cpu-integer-post-processor-enabled'],
    inert: "It needs an annotation that a replay's VPA lacks",
  },
  kubeconfig: flag.string('', 'Accepted as by every command', { inert: 'A replay needs no cluster' }),
};
