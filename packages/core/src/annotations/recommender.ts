import type { AnnotationTable } from './annotation-info.ts';

const PER_CONTAINER =
  'One value covers every container; `name=value` entries, split by commas, cover one each.';

export const RECOMMENDER_ANNOTATIONS = {
  cpuPercentile: {
    key: 'snug.vpa/cpu-percentile',
    on: 'VPA',
    writtenBy: 'user',
    example: '0.9, app=0.99',
    meaning: `The percentile of CPU usage behind the target, as \`0.99\`, \`99%\` or \`p99\`. ${PER_CONTAINER}`,
  },
  memoryPercentile: {
    key: 'snug.vpa/memory-percentile',
    on: 'VPA',
    writtenBy: 'user',
    example: 'p99',
    meaning: `The percentile of memory peaks behind the target. ${PER_CONTAINER}`,
  },
  cpuMargin: {
    key: 'snug.vpa/cpu-margin',
    on: 'VPA',
    writtenBy: 'user',
    example: '5%',
    meaning: `Headroom on top of the CPU percentile, as \`0.05\` or \`5%\`, at most 1000%. ${PER_CONTAINER}`,
  },
  memoryMargin: {
    key: 'snug.vpa/memory-margin',
    on: 'VPA',
    writtenBy: 'user',
    example: 'app=30%',
    meaning: `Headroom on top of the memory percentile. ${PER_CONTAINER}`,
  },
  integerCpu: {
    key: 'vpa-post-processor.kubernetes.io/<container>_integerCPU',
    on: 'VPA',
    writtenBy: 'user',
    example: 'true',
    meaning: "Rounds the container's CPU up to whole cores. Needs `--cpu-integer-post-processor-enabled`.",
  },
  sizeByNodeLabel: {
    key: 'snug.vpa/size-by-node-label',
    on: 'VPA',
    writtenBy: 'user',
    example: 'node.kubernetes.io/instance-type',
    meaning:
      'Sizes a DaemonSet separately for each value of this node label, for up to 20 values. ' +
      'Other nodes get the overall recommendation.',
  },
  checkpointState: {
    key: 'snug.vpa/state',
    on: 'Checkpoint',
    writtenBy: 'Snug',
    example: '{"version":1,…}',
    meaning:
      "What the checkpoint's schema has no field for: the recommender's settings, the open memory " +
      "intervals, OOM evidence and the strategy's state.",
  },
  nodeGroupHistory: {
    key: 'snug.vpa/node-group-history',
    on: 'Checkpoint',
    writtenBy: 'Snug',
    example: '{"version":1,…}',
    meaning: 'The history of each node group, for a VPA with `snug.vpa/size-by-node-label`.',
  },
  hold: {
    key: 'snug.vpa/hold',
    on: 'Checkpoint',
    writtenBy: 'Snug',
    example: '{"v":1,…}',
    meaning: 'The targets that may not fall, and since when, during `HistoryInterrupted`.',
  },
  shardingGroup: {
    key: 'snug.vpa/sharding-group',
    on: 'Lease',
    isLabel: true,
    writtenBy: 'Snug',
    example: 'vpa-recommender-lease-default',
    meaning: 'Marks the Leases by which recommenders of one name share the namespaces under `--sharding`.',
  },
} satisfies AnnotationTable;
