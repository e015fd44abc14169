import { UPDATER_ANNOTATIONS } from '@snug/core/annotations';
import {
  compareClaims,
  controlledResources,
  controllerOf,
  managedContainers,
  namespaceOf,
  NO_GATES,
  policyFor,
} from '@snug/core/api';
import type { OwnerReference, Pod, Vpa, Workload } from '@snug/core/api';
import type { Resource } from '@snug/core/units';
import { toRecommendation, VpaModel, type EstimationSettings } from '@snug/core/estimation';
import {
  API,
  builtInController,
  Cache,
  hasStatusCode,
  ownerKey,
  Owners,
  slimPod,
  slimVpa,
  targetKey,
  type WatchContext,
} from '@snug/kube';
import { lastingOwnerOf } from '@snug/kube/enrolment';
import {
  lackIn,
  mixIn,
  podNamePattern,
  readUsageHistory,
  TooLargeError,
  TooSlowError,
} from '@snug/kube/prometheus';
import type { ContainerUsageHistory, HistoryQuery, PrometheusClient } from '@snug/kube/prometheus';
import { describeError, forEachAtOnce } from '@snug/runtime';
import { printable } from '@snug/runtime/terminal';
import { loaded } from '../cluster/index.ts';
import { confidenceOf } from './confidence.ts';
import type { Survey } from './from-vpas.ts';
import { oomKillsIn } from './oom-kills.ts';
import type { Subject } from './row.ts';

export interface HistorySource {
  client: PrometheusClient;
  query: HistoryQuery;
  settings: EstimationSettings;
}

interface Candidate {
  namespace: string;
  owner: OwnerReference;
  workload?: Workload;
  pods: Pod[];
  /** Its VPA, if it has one, whose policy the figures keep to. */
  claimant?: Vpa;
}

const QUERIES_AT_ONCE = 4;

/** Feeds the recommender's model from Prometheus. It needs no CRD, and writes nothing. */
export async function surveyPrometheus(context: WatchContext, source: HistorySource): Promise<Survey> {
  const owners = new Owners(context, { matterIn: () => false, onProblemChange: () => {} });
  const { candidates, unknownKinds } = await readCandidates(context, owners);
  const warnings = [...unknownKinds]
    .toSorted()
    .map((kind) =>
      printable(`Not counted: pods that a ${kind} owns directly, since their past names are unknown.`),
    );
  const subjects: Subject[] = [];
  const gaps: string[] = [];
  // One workload at a time bounds the answers' size.
  await forEachAtOnce(candidates.values(), QUERIES_AT_ONCE, async (candidate) => {
    const { owner, namespace } = candidate;
    const name = `${owner.kind} ${namespace}/${owner.name}`;
    const withoutFigures = (cause: string): [] => {
      gaps.push(printable(`No figures for ${name}: ${cause}`));
      return [];
    };
    const found = await historiesOf(candidate, source).catch((cause: unknown) => {
      if (cause instanceof TooLargeError || cause instanceof TooSlowError)
        return withoutFigures(cause.message);
      throw new Error(`${describeError(cause)} (while reading ${name})`);
    });
    const mix = mixIn(found, (pod) => candidate.pods.some(({ metadata }) => metadata.name === pod));
    const histories = mix ? withoutFigures(mix) : found;
    const subject = subjectFrom(histories, candidate, source);
    const lack = lackIn(histories, wantedResources(subject.vpa));
    if (lack) gaps.push(printable(`Half the figures for ${name}: ${lack}.`));
    subjects.push(subject);
  });
  if (gaps.length > 0)
    return { subjects, owners, warnings: [...gaps.toSorted(), ...warnings], hasGaps: true };
  if (subjects.length > 0 && subjects.every(({ confidence }) => confidence === 'none')) {
    throw new Error(
      `Prometheus at ${source.client.name} has no usage for any of these workloads. ` +
        'Check that it scrapes cAdvisor, and the flags that name its metrics and labels',
    );
  }
  return { subjects, owners, warnings };
}

async function readCandidates(
  context: WatchContext,
  owners: Owners,
): Promise<{ candidates: Map<string, Candidate>; unknownKinds: Set<string> }> {
  const [vpas, pods] = await Promise.all([
    readVpas(context),
    loaded(new Cache(context, { resource: API.pods, slim: slimPod })),
    loaded(owners),
  ]);
  const candidates = new Map<string, Candidate>();
  for (const workload of owners.workloads.values()) {
    const [namespace, owner] = [namespaceOf(workload), lastingOwnerOf(workload)];
    if (!owner) continue;
    const key = ownerKey(namespace, owner);
    candidates.set(key, { namespace, owner, workload: owners.workloads.get(key), pods: [] });
  }
  const unknownKinds = new Set<string>();
  for (const pod of pods.values()) {
    const nearest = owners.chainOf(pod).find(({ key }) => candidates.has(key));
    if (nearest) candidates.get(nearest.key)?.pods.push(pod);
    const controller = controllerOf(pod);
    // A static pod's is its Node.
    if (!nearest && controller?.apiVersion.includes('/') && !builtInController(controller))
      unknownKinds.add(controller.kind);
  }
  for (const vpa of vpas.sort(compareClaims)) {
    const candidate = candidates.get(targetKey(vpa) ?? '');
    if (candidate) candidate.claimant ??= vpa;
  }
  return { candidates, unknownKinds };
}

/** None without the CRD, or the right to list them. */
async function readVpas({ kube, scope }: WatchContext): Promise<Vpa[]> {
  const vpas: Vpa[] = [];
  try {
    for await (const { items } of kube.pages<Vpa>(API.vpas, scope?.namespace))
      vpas.push(...items.map(slimVpa));
  } catch (error) {
    if (!hasStatusCode(error, 403, 404)) throw error;
  }
  return vpas;
}

/** Most custom owners of ReplicaSets name their pods as a Deployment does. The present revisions are known in any case. */
function customPodPattern(name: string, pods: readonly Pod[]): string {
  const ofRevisions = pods
    .flatMap((pod) => controllerOf(pod) ?? [])
    .map((each) => podNamePattern(each.kind, each.name));
  return [...new Set([podNamePattern('Deployment', name), ...ofRevisions])].filter(Boolean).join('|');
}

function historiesOf(
  { namespace, owner, pods }: Candidate,
  { client, query }: HistorySource,
): Promise<ContainerUsageHistory[]> {
  const { kind, name } = owner;
  const podPattern = builtInController(owner) ? podNamePattern(kind, name) : customPodPattern(name, pods);
  return readUsageHistory(client, { ...query, namespace, podPattern });
}

function wantedResources(vpa: Vpa): Resource[] {
  const sized = vpa.status?.recommendation?.containerRecommendations ?? [];
  return sized.flatMap(({ containerName }) => controlledResources(policyFor(vpa, containerName)));
}

function subjectFrom(
  histories: ContainerUsageHistory[],
  { namespace, owner, workload, pods, claimant }: Candidate,
  { query, settings }: HistorySource,
): Subject {
  const { apiVersion, kind, name } = owner;
  const vpa: Vpa = {
    metadata: { name, namespace, annotations: claimant?.metadata.annotations },
    spec: { targetRef: { apiVersion, kind, name }, resourcePolicy: claimant?.spec.resourcePolicy },
  };
  const model = new VpaModel(vpa, settings);
  for (const { container, samples } of histories) {
    for (const sample of samples) model.addSample(container, sample);
  }
  // A spike that kills falls between two scrapes. A kill alone is no history, though.
  for (const pod of pods) {
    // A resize may have been the cure, and the size at the kill is unknown. Raising from the new one would compound.
    const isResized = pod.metadata.annotations?.[UPDATER_ANNOTATIONS.inPlaceUpdated.key] !== undefined;
    for (const kill of isResized ? [] : oomKillsIn(pod, query.endMs))
      if (model.containers.has(kill.container)) model.addOom(kill.container, kill);
  }

  const specs = [workload?.template, ...pods].flatMap((source) => source?.spec ?? []);
  const names = specs
    .flatMap((spec) => managedContainers(spec, vpa, NO_GATES))
    .map((container) => container.name);
  const estimates = model.recommend(query.endMs, { containerNames: [...new Set(names)] });
  const lengths = estimates.map(({ containerName }) =>
    model.container(containerName).usage.confidence('cpu', settings),
  );
  const containerRecommendations = estimates.map((estimate) =>
    toRecommendation(estimate, policyFor(vpa, estimate.containerName)),
  );
  return {
    vpa: { ...vpa, status: { recommendation: { containerRecommendations } } },
    isVpaInCluster: false,
    workload,
    pods,
    confidence: estimates.length === 0 ? 'none' : confidenceOf(Math.min(...lengths)),
  };
}
