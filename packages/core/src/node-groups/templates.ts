import { controllerOf, isTerminating } from '../api/index.ts';
import type { Node, Pod, Workload } from '../api/index.ts';
import {
  HOSTNAME_LABEL,
  isDaemonPod,
  MIRROR_POD_ANNOTATION,
  nodeRefusal,
  replacementOf,
} from '../fit/index.ts';
import type { FitSnapshot, Host, NodeTemplate } from '../fit/index.ts';
import { MINUTE_MS } from '../units/index.ts';
import { stayingMembers, type NodeGroup } from './group.ts';
import {
  awaitsGpus,
  hasTaint,
  isInService,
  lacksGpus,
  lastingTaints,
  readySinceMs,
  REMOVAL_TAINT,
} from './node-state.ts';
import { optionsOf, type ScalingSettings } from './settings.ts';

export interface TemplateSources {
  snapshot: FitSnapshot;
  daemonSets: readonly Workload[];
  settings: ScalingSettings;
  nowMs: number;
  /** A daemon on a new node gets the size that admission gives today, not its model's. */
  successorOf?: (pod: Pod) => Pod;
  /** Away from its node, such a daemon would get the size of the largest group. */
  isSizedByNode?: (pod: Pod) => boolean;
}

export interface FoundTemplate {
  template: NodeTemplate;
  /** Copied from a sound node in service, and so worth remembering for when the group is empty. */
  isFromLiveNode: boolean;
}

/** After this long, a node has every daemon that it is going to get. */
const SETTLING_MS = MINUTE_MS;
const ANOTHER_NODE = 'a-new-node';
const ASSUMED_KUBE_PROXY: Pod = {
  metadata: { name: 'kube-proxy', namespace: 'kube-system', annotations: { [MIRROR_POD_ANNOTATION]: '' } },
  spec: { containers: [{ name: 'kube-proxy', resources: { requests: { cpu: '100m' } } }] },
};

/** The next node of a group. Undefined when nothing shows what it would be. */
export function templateOf(
  group: NodeGroup,
  remembered: NodeTemplate | undefined,
  sources: TemplateSources,
): FoundTemplate | undefined {
  const { snapshot, settings, nowMs } = sources;
  const hosts = stayingMembers(group)
    .flatMap(({ nodeName }) => snapshot.hosts.get(nodeName) ?? [])
    .sort(
      (a, b) => readySinceMs(a.node) - readySinceMs(b.node) || b.load.daemons.length - a.load.daemons.length,
    );
  const { description } = group;
  const { provisionMs } = optionsOf(group, settings);
  const expected = remembered?.node ?? (description.kind === 'estimate' ? description.node : undefined);
  // A drain takes the daemons that supply devices and lift taints.
  const usable = hosts.filter(
    (host) =>
      isInService(host.node, settings) &&
      !host.node.spec?.unschedulable &&
      !hasTaint(host.node, REMOVAL_TAINT) &&
      !awaitsGpus(host, expected, provisionMs, nowMs),
  );
  const live = usable.find((host) => !lacksGpus(host, expected)) ?? usable[0];
  const build = (node: Node, residents: Pod[], isComplete = false): FoundTemplate => ({
    template: preloaded(
      group.id,
      cleaned(
        node,
        settings,
        hosts.some((host) => host.node === node),
      ),
      residents,
      isComplete,
      sources,
    ),
    isFromLiveNode: node === live?.node && !lacksGpus(live, expected),
  });

  if (description.kind === 'exact') return build(description.node, live ? residentsOf(live, sources) : []);
  // Even a young node beats an estimate: where the two differ, more such nodes would be added in vain.
  if (live)
    return build(live.node, residentsOf(live, sources), nowMs - readySinceMs(live.node) >= SETTLING_MS);
  if (remembered) return build(remembered.node, asDefinedToday(remembered.residents, sources));
  if (description.kind === 'estimate') return build(description.node, [ASSUMED_KUBE_PROXY]);
  return hosts[0] && build(hosts[0].node, residentsOf(hosts[0], sources));
}

function cleaned(node: Node, settings: ScalingSettings, isReal: boolean): Node {
  const { [HOSTNAME_LABEL]: hostname, ...labels } = node.metadata.labels ?? {};
  // Drivers of local volumes name the node in a label of their own, and no new node can have that volume.
  for (const [key, value] of Object.entries(labels))
    if (isReal && (value === node.metadata.name || value === hostname)) labels[key] = ANOTHER_NODE;
  return {
    metadata: { name: '', labels },
    spec: { taints: lastingTaints(node, settings) },
    status: { allocatable: node.status?.allocatable },
  };
}

function residentsOf(host: Host, sources: TemplateSources): Pod[] {
  return [...host.load.daemons, ...sources.snapshot.lateMirrors(host)]
    .filter(({ pod }) => !isTerminating(pod))
    .map(({ pod }) => atTodaysSize(pod, sources));
}

function atTodaysSize(pod: Pod, { successorOf }: TemplateSources): Pod {
  return (isDaemonPod(pod) && successorOf?.(pod)) || pod;
}

/** A DaemonSet may have been edited since. Its template lacks what creation adds, so only its requests are taken. */
function asDefinedToday(residents: Pod[], sources: TemplateSources): Pod[] {
  return residents.map((old) => {
    if (sources.isSizedByNode?.(old)) return old;
    const pod = atTodaysSize(old, sources);
    const { template } =
      sources.daemonSets.find(({ metadata }) => metadata.uid === controllerOf(pod)?.uid) ?? {};
    const stated = template?.spec.containers.map(({ name, resources }) => [name, resources] as const);
    return stated ? replacementOf(pod, Object.fromEntries(stated)) : pod;
  });
}

function preloaded(
  group: string,
  node: Node,
  residents: Pod[],
  isComplete: boolean,
  { daemonSets, settings }: TemplateSources,
): NodeTemplate {
  const present = new Set(residents.map((pod) => controllerOf(pod)?.uid));
  const named = {
    ...node,
    metadata: { name: group, labels: { ...node.metadata.labels, [HOSTNAME_LABEL]: group } },
  };
  const missing = daemonSets
    .filter(({ metadata }) => !present.has(metadata.uid))
    .flatMap((daemonSet) => podOfDaemonSet(daemonSet) ?? [])
    .filter(
      ({ spec }) =>
        !isComplete || settings.forceDaemonSets || spec.priorityClassName === 'system-node-critical',
    )
    .filter(({ spec }) => !nodeRefusal(spec, named));
  return { group, node, residents: [...residents, ...missing].map(resident) };
}

export function podOfDaemonSet({ apiVersion, kind, metadata, template }: Workload): Pod | undefined {
  if (!template || metadata.deletionTimestamp) return undefined;
  const { name, namespace, uid = '' } = metadata;
  const ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
  return {
    metadata: { name, namespace, labels: template.metadata?.labels, ownerReferences },
    spec: template.spec,
  };
}

/** Only what other pods can notice of it, since templates are published. */
function resident({ metadata, spec }: Pod): Pod {
  const { name, namespace, labels, ownerReferences, annotations = {} } = metadata;
  const { containers, initContainers, resources, overhead, hostNetwork, affinity } = spec;
  const mirror = MIRROR_POD_ANNOTATION in annotations ? { [MIRROR_POD_ANNOTATION]: '' } : undefined;
  const podAntiAffinity = affinity?.podAntiAffinity;
  return {
    metadata: { name, namespace, labels, ownerReferences, annotations: mirror },
    spec: { containers, initContainers, resources, overhead, hostNetwork, affinity: { podAntiAffinity } },
  };
}
