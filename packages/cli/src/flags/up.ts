import { flag } from '../syntax/index.ts';
import { CLUSTER_FLAGS } from './cluster.ts';

export const UP_FLAGS = {
  lab: flag.bool(false, 'Start a private kwok cluster with an example, and remove it afterwards'),
  kubeconfig: CLUSTER_FLAGS.kubeconfig,
  context: flag.string('', "The context to work on, in place of kwokctl's. It may have real nodes"),
  'time-scale': flag.float(
    1440,
    "Run the model's time this many times faster: 1440 is a day a minute. With real nodes it is 1",
    { min: 1, max: 86_400 },
  ),
  nodes: flag.bool(false, 'Also run `snug nodes`, which grows and shrinks node groups'),
  dashboard: flag.bool(true, 'Also run `snug dashboard`'),
  'recommender-flag': flag.repeated('A flag to pass to the recommender; may be repeated'),
  'updater-flag': flag.repeated('A flag to pass to the updater; may be repeated'),
  'admission-flag': flag.repeated('A flag to pass to admission; may be repeated'),
  'nodes-flag': flag.repeated('A flag to pass to `snug nodes`; may be repeated'),
  prepare: flag.string(
    '',
    'For compose: start nothing, but check the cluster, install the CRDs, and leave a kubeconfig in this folder',
  ),
  'host-root': flag.string('/', "With --prepare: where the host's files are mounted"),
  'host-name': flag.string('', "With --prepare: the name that reaches the host's loopback from a container"),
};
