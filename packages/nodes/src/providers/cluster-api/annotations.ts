import type { ResourceList, StringMap, Taint } from '@snug/core/api';
import type { Description, GroupOptions } from '@snug/core/node-groups';
import { parseDuration, tryParseQuantity } from '@snug/core/units';
import { checkedSizes, readCount } from '../setting-values.ts';
import type { InfrastructureTemplate, Scalable } from './objects.ts';

const CAPACITY = 'capacity.cluster-autoscaler.kubernetes.io/';
/** The machine labels that Cluster API copies to the node. */
const PROPAGATED_LABEL =
  /^(node-role\.kubernetes\.io|([^/]+\.)?(node-restriction\.kubernetes\.io|node\.cluster\.x-k8s\.io))\//;

/** A maximum of 0 means that the group is not ours to scale. */
export function sizesOf({ metadata }: Scalable, apiGroup: string): { minSize: number; maxSize: number } {
  const size = (bound: string): number => {
    const key = `${apiGroup}/cluster-api-autoscaler-node-group-${bound}-size`;
    return readCount(metadata.annotations?.[key], key, 0);
  };
  return checkedSizes(size('min'), size('max'));
}

export function optionsOf({ metadata }: Scalable, apiGroup: string): Partial<GroupOptions> {
  const readers: [name: string, option: keyof GroupOptions, read: (text: string) => number][] = [
    ['scaledownutilizationthreshold', 'utilisationThreshold', readFraction],
    ['scaledowngpuutilizationthreshold', 'gpuUtilisationThreshold', readFraction],
    ['scaledownunneededtime', 'unneededMs', parseDuration],
    ['scaledownunreadytime', 'unreadyMs', parseDuration],
    ['maxnodeprovisiontime', 'provisionMs', parseDuration],
  ];
  const options: Partial<GroupOptions> = {};
  for (const [key, text] of Object.entries(metadata.annotations ?? {})) {
    const reader = readers.find(([name]) => key.toLowerCase() === `${apiGroup}/autoscaling-options-${name}`);
    if (reader) options[reader[1]] = reader[2](text);
  }
  return options;
}

function readFraction(text: string): number {
  const fraction = text.trim() === '' ? Number.NaN : Number(text);
  if (!(fraction >= 0 && fraction <= 1))
    throw new RangeError(`"${text}" is not a threshold: write one like 0.5`);
  return fraction;
}

/** A node of a group that has none, from its annotations over its infrastructure template. */
export function describeNode(
  { metadata, spec }: Scalable,
  infrastructure: InfrastructureTemplate | undefined,
  defaultArchitecture: string,
): Description {
  const stated = (name: string): string | undefined =>
    metadata.annotations?.[CAPACITY + name]?.trim() || undefined;
  const [gpuType, gpuCount] = [stated('gpu-type'), stated('gpu-count')];
  const overlay = {
    cpu: stated('cpu'),
    memory: stated('memory'),
    'ephemeral-storage': stated('ephemeral-disk'),
    pods: stated('maxPods') ?? '110',
    ...(gpuType && { [gpuType]: gpuCount }),
  };
  const allocatable: ResourceList = { ...infrastructure?.status?.capacity };
  for (const [resource, text] of Object.entries(overlay)) {
    if (text === undefined) continue;
    if (!tryParseQuantity(text))
      return { kind: 'missing', why: `its annotated ${resource}, "${text}", is no quantity` };
    allocatable[resource] = text;
  }
  if (!allocatable['cpu'] || !allocatable['memory']) {
    return { kind: 'missing', why: `annotate it with ${CAPACITY}cpu and ${CAPACITY}memory` };
  }

  const { operatingSystem, architecture } = infrastructure?.status?.nodeInfo ?? {};
  const machineLabels = Object.entries(spec?.template?.metadata?.labels ?? {});
  const labels: StringMap = {
    'kubernetes.io/os': operatingSystem || 'linux',
    'kubernetes.io/arch': architecture || defaultArchitecture,
    ...Object.fromEntries(machineLabels.filter(([key]) => PROPAGATED_LABEL.test(key))),
    ...Object.fromEntries(items(stated('labels')).map(keyAndValue)),
  };
  const annotated = items(stated('taints')).map(taintOf);
  // Dropping a taint would have nodes added for pods that they then refuse.
  const malformed = annotated.find(
    ({ key, effect }) => !key || !/^(No(Schedule|Execute)|PreferNoSchedule)$/.test(effect),
  );
  if (malformed) return { kind: 'missing', why: `write ${CAPACITY}taints like a=1:NoSchedule,b:NoExecute` };
  const propagated = (spec?.template?.spec?.taints ?? [])
    // Such a taint is set once, to be taken off when the node is prepared.
    .filter(({ propagation }) => propagation !== 'OnInitialization')
    .filter(({ key, effect }) => !annotated.some((taint) => taint.key === key && taint.effect === effect))
    .map(({ key, value = '', effect }) => ({ key, value, effect }));
  const taints = [...propagated, ...annotated];
  return {
    kind: 'estimate',
    node: { metadata: { name: '', labels }, spec: { taints }, status: { allocatable } },
  };
}

function items(list = ''): string[] {
  return list.split(',').flatMap((item) => item.trim() || []);
}

function keyAndValue(text: string): [string, string] {
  const [key = '', value = ''] = text.split('=').map((side) => side.trim());
  return [key, value];
}

function taintOf(text: string): Taint {
  const [pair = '', effect = ''] = text.split(':');
  const [key, value] = keyAndValue(pair);
  return { key, value, effect: effect.trim() };
}
