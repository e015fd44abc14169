import { keyOf, namespaceOf, type Node, type Vpa, type VpaCheckpoint } from '@snug/core/api';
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
import { counted } from '@snug/runtime/terminal';
import { confidenceOfVpa, historyIn } from './confidence.ts';
import type { Subject } from './row.ts';

export interface Survey {
  subjects: Subject[];
  owners: Owners;
  /** What the report leaves out, and what to do about it. */
  warnings: string[];
}

/** Reads only what any recommender writes, so it works on upstream's VPAs too. */
export async function surveyVpas(context: WatchContext, nowMs: number): Promise<Survey> {
  const targets = await loaded(new PodTargets(context));
  const histories = await readHistories(context, nowMs);
  const isByNode = [...targets.vpas.values()].some(({ status }) => status?.nodeGroups);
  const nodes = isByNode
    ? await loaded(new Cache(context, { resource: API.nodes, slim: slimNode }))
    : undefined;
  const subjects = [...targets.vpas.values()]
    .filter((vpa) => !isOverruled(vpa, targets))
    .map((vpa) =>
      subjectOf(vpa, { targets, nodes }, (container) => histories.get(`${keyOf(vpa)}/${container}`)),
    );
  const missing = [...targets.owners.workloads.values()].flatMap((each) => missingVpaOf(each, targets) ?? []);
  const advice = `Run \`snug enroll ${missing[0] && namespaceOf(missing[0])}\`, or give --prometheus-address.`;
  const count = new Set(missing.map(keyOf)).size;
  return {
    subjects,
    owners: targets.owners,
    warnings: count > 0 ? [`Left out: ${counted(count, 'workload')} without a VPA. ${advice}`] : [],
  };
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

/** By `namespace/vpa/container`. Someone who may not read checkpoints still gets a report. */
async function readHistories(
  { kube, scope }: WatchContext,
  nowMs: number,
): Promise<Map<string, number | undefined>> {
  const histories = new Map<string, number | undefined>();
  try {
    for await (const { items } of kube.pages<VpaCheckpoint>(API.checkpoints, scope?.namespace)) {
      for (const checkpoint of items) {
        const key = `${namespaceOf(checkpoint)}/${checkpoint.spec?.vpaObjectName}/${checkpoint.spec?.containerName}`;
        histories.set(key, historyIn(checkpoint, nowMs));
      }
    }
  } catch (error) {
    if (!hasStatusCode(error, 403, 404)) throw error;
  }
  return histories;
}
