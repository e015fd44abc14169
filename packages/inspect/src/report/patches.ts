import { Document } from 'yaml';
import {
  keyOf,
  namespaceOf,
  NO_GATES,
  type Pod,
  type ResourceList,
  type Vpa,
  type Workload,
} from '@snug/core/api';
import { targetOf } from '@snug/core/estimation';
import { describeCap, sizePod, type ContainerSizing, type SizingContext } from '@snug/core/sizing';
import { amountOf, formatAmount, MIB } from '@snug/core/units';
import { builtInController, type WatchContext } from '@snug/kube';
import { SizingSources } from '@snug/kube/sizing';
import { printable } from '@snug/runtime/terminal';
import { loaded } from '../cluster/index.ts';
import type { Survey } from './from-vpas.ts';
import type { Subject } from './row.ts';

/** Strategic merge patches that give each template what admission would give its pods. */
export async function asPatches(
  context: WatchContext,
  { subjects, owners }: Survey,
): Promise<{ text: string; warnings: string[] }> {
  const sources = await loaded(new SizingSources(context, { owners, gates: NO_GATES }));
  const contextOf = (pod: Pod): SizingContext => sources.contextForNew(pod, owners.chainOf(pod));
  const documents: string[] = [];
  const warnings: string[] = [];
  for (const subject of subjects.toSorted((a, b) => (keyOf(a.vpa) < keyOf(b.vpa) ? -1 : 1))) {
    const patch = patchOf(subject, contextOf);
    if (patch instanceof Document) documents.push(patch.toString());
    else if (patch)
      warnings.push(
        printable(`No patch for ${targetOf(subject.vpa)} in ${namespaceOf(subject.vpa)}: ${patch}.`),
      );
  }
  return { text: documents.join('---\n'), warnings };
}

/** Undefined when nothing would change, and a text when there can be no patch. */
function patchOf(
  { vpa, workload, confidence }: Subject,
  contextOf: (pod: Pod) => SizingContext,
): Document | string | undefined {
  if (!vpa.status?.recommendation?.containerRecommendations?.length) return 'it has no recommendation';
  if (!workload?.template) return 'its pod template is unknown';
  const { apiVersion, kind, metadata, template } = workload;
  const owner = { apiVersion, kind, name: metadata.name, uid: metadata.uid ?? '', controller: true };
  // For a custom kind, such a patch would replace the whole list of containers.
  if (!builtInController(owner)) return 'strategic merge patches work on built-in kinds only';
  const pod = {
    metadata: {
      ...template.metadata,
      name: metadata.name,
      namespace: metadata.namespace,
      ownerReferences: [owner],
    },
    spec: template.spec,
  };
  const sizing = sizePod(pod, forTemplate(vpa), contextOf(pod), { kind: 'creation' });
  if (sizing.refusal) return sizing.refusal.message;
  if (!sizing.differs) return undefined;

  // Kubernetes' tools read YAML 1.1, where a bare name such as `no` is a boolean.
  const document = new Document(
    {
      apiVersion,
      kind,
      metadata: { name: metadata.name, namespace: metadata.namespace },
      spec: specWith(workload, sizing.containers),
    },
    { version: '1.1' },
  );
  const caps = sizing.containers.flatMap(({ name, caps }) =>
    caps.map((cap) => `${name}: ${describeCap(cap)}`),
  );
  document.commentBefore = [`Confidence: ${confidence}`, ...caps]
    .map((line) => ` ${printable(line)}`)
    .join('\n');
  return document;
}

function specWith({ kind }: Workload, containers: ContainerSizing[]): object {
  const spec: Record<string, object[]> = {};
  for (const { list, name, write } of containers) {
    if (write.requests) (spec[list] ??= []).push({ name, resources: write });
  }
  return kind === 'CronJob' ? { jobTemplate: { spec: { template: { spec } } } } : { template: { spec } };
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
