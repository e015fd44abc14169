import { strategyNameOf } from '@snug/core/adaptive';
import {
  isConditionTrue,
  keyOf,
  modeOf,
  namespaceOf,
  vpaCondition,
  type Node,
  type Vpa,
  type VpaCheckpoint,
} from '@snug/core/api';
import {
  API,
  Cache,
  hasStatusCode,
  PodTargets,
  slimNode,
  type Owners,
  type Store,
  type WatchContext,
} from '@snug/kube';
import { missingVpaOf } from '@snug/kube/enrolment';
import { isOverruled, loaded } from '../cluster/index.ts';
import { counted, printable, someOf } from '@snug/runtime/terminal';
import { confidenceOfVpa, summaryOf } from './confidence.ts';
import type { Subject } from './row.ts';

export interface Survey {
  subjects: Subject[];
  owners: Owners;
  /** What the report leaves out, and what to do about it. */
  warnings: string[];
  /** Some workload's history could not be read. */
  hasGaps?: boolean;
}

/** Reads only what any recommender writes, so it works on upstream's VPAs too. */
export async function surveyVpas(context: WatchContext, nowMs: number): Promise<Survey> {
  const targets = await loaded(new PodTargets(context));
  const { histories, adaptive } = await readCheckpoints(context, nowMs);
  const isByNode = [...targets.vpas.values()].some(({ status }) => status?.nodeGroups);
  const nodes = isByNode
    ? await loaded(new Cache(context, { resource: API.nodes, slim: slimNode }))
    : undefined;
  const subjects = [...targets.vpas.values()]
    .filter((vpa) => !isOverruled(vpa, targets))
    .map((vpa) => ({
      ...subjectOf(vpa, { targets, nodes }, (container) => histories.get(`${keyOf(vpa)}/${container}`)),
      followsLoad:
        modeOf(vpa).startsWith('InPlace') &&
        strategyNameOf(vpa, adaptive.has(keyOf(vpa)) ? 'adaptive' : 'classic') === 'adaptive',
    }));
  const missing = [...targets.owners.workloads.values()].flatMap((each) => missingVpaOf(each, targets) ?? []);
  const advice = `Run \`snug enroll ${missing[0] && namespaceOf(missing[0])}\`, or give --prometheus-address.`;
  const count = new Set(missing.map(keyOf)).size;
  const warnings = count > 0 ? [`Left out: ${counted(count, 'workload')} without a VPA. ${advice}`] : [];
  const held = subjects.filter(({ vpa, pods }) => pods.length > 0 && isConditionTrue(vpa, 'FetchingHistory'));
  if (held.length > 0) {
    const names = printable(someOf(held.map(({ vpa }) => keyOf(vpa))));
    warnings.push(
      `The waste of ${names} is unknown: the recommender lacks history, and holds the targets at the requests.`,
    );
  }
  warnings.push(...staleUsageWarnings(subjects));
  return { subjects, owners: targets.owners, warnings, hasGaps: held.length > 0 };
}

function staleUsageWarnings(subjects: readonly Subject[]): string[] {
  const stale = subjects.flatMap(({ vpa }) =>
    isConditionTrue(vpa, 'UsageUnavailable') && isConditionTrue(vpa, 'RecommendationProvided')
      ? `${keyOf(vpa)} (${vpaCondition(vpa, 'UsageUnavailable')?.reason})`
      : [],
  );
  if (stale.length === 0) return [];
  return [
    `The figures of ${printable(someOf(stale))} may be out of date: the recommender lacks present usage.`,
  ];
}

export function subjectOf(
  vpa: Vpa,
  { targets, nodes }: { targets: PodTargets; nodes?: Store<Node> },
  historyOf: (container: string) => number | undefined,
): Subject {
  const target = targets.targetOf(vpa);
  return {
    vpa,
    isVpaInCluster: true,
    workload: 'metadata' in target ? target : undefined,
    pods: targets.podsOf(vpa),
    confidence: confidenceOfVpa(vpa, historyOf),
    nodeLabelsOf: ({ spec }) => nodes?.get(spec.nodeName ?? '')?.metadata.labels,
  };
}

interface Checkpoints {
  /** By `namespace/vpa/container`. */
  histories: Map<string, number | undefined>;
  /** The keys of VPAs with that strategy, which a flag may have chosen. */
  adaptive: Set<string>;
}

/** Someone who may not read checkpoints still gets a report. */
async function readCheckpoints({ kube, scope }: WatchContext, nowMs: number): Promise<Checkpoints> {
  const [histories, adaptive] = [new Map<string, number | undefined>(), new Set<string>()];
  try {
    for await (const { items } of kube.pages<VpaCheckpoint>(API.checkpoints, scope?.namespace)) {
      for (const checkpoint of items) {
        const vpaKey = `${namespaceOf(checkpoint)}/${checkpoint.spec?.vpaObjectName}`;
        const { history, strategy } = summaryOf(checkpoint, nowMs) ?? {};
        histories.set(`${vpaKey}/${checkpoint.spec?.containerName}`, history);
        if (strategy === 'adaptive') adaptive.add(vpaKey);
      }
    }
  } catch (error) {
    if (!hasStatusCode(error, 403, 404)) throw error;
  }
  return { histories, adaptive };
}
