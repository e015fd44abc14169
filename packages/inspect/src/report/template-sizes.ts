import {
  controllerOf,
  namespaceOf,
  type Pod,
  type ResourceList,
  type Vpa,
  type Workload,
} from '@snug/core/api';
import { claimAmong, sizePod, type Growth, type PodSizing, type SizingContext } from '@snug/core/sizing';
import { amountOf, formatAmount, MIB } from '@snug/core/units';
import { builtInController } from '@snug/kube';
import type { Subject } from './row.ts';

export interface TemplateSize {
  workload: Workload;
  /** As the template makes it today. */
  pod: Pod;
  sizing: PodSizing;
}

interface Draft extends TemplateSize {
  vpa: Vpa;
  context: SizingContext;
  growth?: Growth;
}

/** What admission would give each template's pods if all rolled out at once, or why a template cannot be sized. */
export function templateSizes(
  subjects: readonly Subject[],
  contextOf: (pod: Pod) => SizingContext,
): Map<Subject, TemplateSize | string> {
  const drafts = new Map(subjects.map((subject) => [subject, sizedAlone(subject, contextOf)]));
  const growthsIn = new Map<string, Growth[]>();
  for (const draft of drafts.values()) {
    if (typeof draft === 'string' || !draft.growth) continue;
    const namespace = namespaceOf(draft.vpa);
    growthsIn.set(namespace, [...(growthsIn.get(namespace) ?? []), draft.growth]);
  }
  return new Map(
    [...drafts].map(([subject, draft]) => [
      subject,
      typeof draft === 'string' ? draft : sizedAmong(growthsIn.get(namespaceOf(draft.vpa)) ?? [], draft),
    ]),
  );
}

function sizedAlone(
  { vpa: given, workload }: Subject,
  contextOf: (pod: Pod) => SizingContext,
): Draft | string {
  if (!given.status?.recommendation?.containerRecommendations?.length) return 'it has no recommendation';
  if (!workload?.template) return 'its pod template is unknown';
  const { apiVersion, kind, metadata, template, replicas = 0 } = workload;
  const { name, namespace, uid = '' } = metadata;
  const owner = { apiVersion, kind, name, uid, controller: true };
  // For a custom kind, such a patch would replace the whole list of containers.
  if (!builtInController(owner)) return 'strategic merge patches work on built-in kinds only';
  if (kind === 'Job') return "a Job's template cannot be changed";
  const maker = controllerOf(workload);
  if (maker) return `${maker.kind} ${maker.name} writes its template`;
  const pod = {
    metadata: { ...template.metadata, name, namespace, ownerReferences: [owner] },
    spec: template.spec,
  };
  const [vpa, context] = [forTemplate(given), contextOf(pod)];
  const sizing = sizePod(pod, vpa, context, { kind: 'creation' });
  const claim = sizing.differs && !sizing.refusal ? context.quotaClaim : undefined;
  const growth = claim && { claim, replicas, present: pod.spec, wanted: sizing.spec };
  return { workload, pod, sizing, vpa, context, growth };
}

function sizedAmong(all: readonly Growth[], draft: Draft): TemplateSize {
  const { workload, pod, vpa, context, growth } = draft;
  if (!growth) return draft;
  const quotaClaim = claimAmong(all, growth, context.quotas ?? []);
  return { workload, pod, sizing: sizePod(pod, vpa, { ...context, quotaClaim }, { kind: 'creation' }) };
}

/** Whatever its mode, without a startup boost, which is not for keeping, and in whole mebibytes. */
function forTemplate({ metadata, spec, status }: Vpa): Vpa {
  const containerPolicies = spec.resourcePolicy?.containerPolicies?.map((each) => ({
    ...each,
    startupBoost: undefined,
  }));
  const containerRecommendations = status?.recommendation?.containerRecommendations?.map(
    ({ containerName, target }) => ({ containerName, target: roundedUp(target) }),
  );
  return {
    metadata,
    spec: { targetRef: spec.targetRef, resourcePolicy: { containerPolicies } },
    status: { recommendation: { containerRecommendations } },
  };
}

function roundedUp(target: ResourceList): ResourceList {
  const bytes = amountOf('memory', target.memory);
  return bytes === undefined
    ? target
    : { ...target, memory: formatAmount('memory', Math.ceil(bytes / MIB) * MIB) };
}
