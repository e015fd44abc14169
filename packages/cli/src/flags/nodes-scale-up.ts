import { EXPANDERS, type Expander, type Range } from '@snug/core/node-groups';
import { flag, flagType } from '../syntax/index.ts';

const COUNT = { min: 0 };

const range = flagType<Range>('min:max', (text) => {
  const [, min, max] = /^\s*(\d+)\s*:\s*(\d+)\s*$/.exec(text) ?? [];
  if (!max || Number(min) > Number(max))
    throw new RangeError('write two whole numbers, the smaller first: 0:64');
  return { min: Number(min), max: Number(max) };
});

const expanders = flagType<Expander[]>('list', (text) =>
  text.split(',').map((name) => {
    const expander = EXPANDERS.find((known) => known === name.trim().toLowerCase());
    if (!expander) throw new RangeError(`choose from ${EXPANDERS.join(', ')}`);
    return expander;
  }),
);

export const SCALE_UP_FLAGS = {
  'new-pod-scale-up-delay': flag.duration('0s', 'How old a pod must be before a node is added for it', COUNT),
  'expendable-pods-priority-cutoff': flag.int(-10, 'Pods of a lower priority get no new node, and keep none'),
  expander: expanders(
    'least-waste',
    `How to choose between groups; each breaks the ties of the last: ${EXPANDERS.join(', ')}`,
  ),
  'max-nodes-total': flag.int(0, 'The most nodes in the cluster; 0 is no limit', COUNT),
  'cores-total': range('0:320000', "The least and most of the cluster's allocatable CPUs"),
  'memory-total': range('0:6400000', "The least and most of the cluster's allocatable memory, in GiB"),
  'max-nodes-per-scaleup': flag.int(1000, 'The most nodes added to one group at once', COUNT),
  'enforce-node-group-min-size': flag.bool(
    false,
    'Grow a group that is below its minimum, pending pods or not',
  ),
  'force-ds': flag.bool(
    false,
    "Expect on a new node every DaemonSet that accepts it, even if the group's nodes lack it",
  ),
  'startup-taint': flag.repeated('A taint that a node has only until it is fit for pods'),
  'ignore-taint': flag.repeated('The older name of --startup-taint'),
  'status-taint': flag.repeated("A taint that tells of one node's state, and that new nodes will not have"),
  'max-node-provision-time': flag.duration(
    '15m',
    'How long a node may take to arrive before it is given up',
    COUNT,
  ),
  'initial-node-group-backoff-duration': flag.duration(
    '5m',
    'How long a group is left alone after it failed to grow',
    COUNT,
  ),
  'max-node-group-backoff-duration': flag.duration('30m', 'The most that this doubles to', COUNT),
  'node-group-backoff-reset-timeout': flag.duration(
    '3h',
    'The time without a failure after which it starts over',
    COUNT,
  ),
  'max-total-unready-percentage': flag.float(
    45,
    'Scaling pauses when more of the nodes than this are unready',
    { min: 0, max: 100 },
  ),
  'ok-total-unready-count': flag.int(3, 'This many unready nodes never pause it', COUNT),
};
