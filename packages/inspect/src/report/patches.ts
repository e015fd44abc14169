import { Document } from 'yaml';
import {
  keyOf,
  namespaceOf,
  NO_GATES,
  policyFor,
  type Container,
  type ResourceList,
  type Vpa,
} from '@snug/core/api';
import { targetOf } from '@snug/core/estimation';
import { SIDES, describeCap, type ContainerSizing } from '@snug/core/sizing';
import { RESOURCES } from '@snug/core/units';
import type { WatchContext } from '@snug/kube';
import { SizingSources } from '@snug/kube/sizing';
import { printable } from '@snug/runtime/terminal';
import { loaded } from '../cluster/index.ts';
import type { Confidence } from './confidence.ts';
import type { Survey } from './from-vpas.ts';
import { templateSizes, type TemplateSize } from './template-sizes.ts';

/**
 * Strategic merge patches that give each template what admission would give its pods. A template that would not change
 * gets one too: the file takes the place of an earlier one, and a workload that it left out would fall back to its base.
 */
export async function asPatches(
  context: WatchContext,
  { subjects, owners }: Survey,
): Promise<{ text: string; warnings: string[] }> {
  // A sidecar has a recommendation only if the recommender manages it.
  const gates = { ...NO_GATES, NativeSidecar: true };
  const sources = await loaded(new SizingSources(context, { owners, gates }));
  const sizes = templateSizes(
    subjects.toSorted((a, b) => (keyOf(a.vpa) < keyOf(b.vpa) ? -1 : 1)),
    (pod) => sources.contextForNew(pod, owners.chainOf(pod)),
  );
  const documents: string[] = [];
  const warnings: string[] = [];
  for (const [{ vpa, confidence, followsLoad }, size] of sizes) {
    const subject = `${targetOf(vpa)} in ${namespaceOf(vpa)}`;
    if (typeof size === 'string') {
      warnings.push(`No patch for ${subject}: ${size}.`);
      continue;
    }
    documents.push(...patchOf(size, vpa, confidence));
    const caveat = caveatOf(size, vpa);
    if (caveat) warnings.push(`${subject} ${caveat}.`);
    if (followsLoad && !size.sizing.refusal)
      warnings.push(`${subject} gets the CPU of this hour, since the adaptive strategy follows its load.`);
  }
  return { text: documents.join('---\n'), warnings: warnings.map((each) => printable(each)) };
}

function caveatOf({ pod, sizing }: TemplateSize, vpa: Vpa): string | undefined {
  if (sizing.refusal) return `keeps its size: ${sizing.refusal.message}`;
  if (vpa.status?.nodeGroups?.groups.length)
    return 'gets the highest target of its node groups, on every node';
  return RESOURCES.some((resource) => pod.spec.resources?.requests?.[resource] !== undefined)
    ? 'reserves what its pod-level resources say, which the patch leaves as they are'
    : undefined;
}

/** None when no container is sized. */
function patchOf(size: TemplateSize, vpa: Vpa, confidence: Confidence): string[] {
  const { workload, sizing } = size;
  const { apiVersion, kind, metadata } = workload;
  const spec = podSpecOf(size, vpa);
  if (Object.keys(spec).length === 0) return [];
  // Kubernetes' tools read YAML 1.1, where a bare name such as `no` is a boolean.
  const document = new Document(
    {
      apiVersion,
      kind,
      metadata: { name: metadata.name, namespace: metadata.namespace },
      spec: kind === 'CronJob' ? { jobTemplate: { spec: { template: { spec } } } } : { template: { spec } },
    },
    { version: '1.1' },
  );
  const caps = sizing.containers.flatMap(({ name, caps }) =>
    caps.map((cap) => `${name}: ${describeCap(cap)}`),
  );
  const notes = sizing.refusal ? [`Unchanged: ${sizing.refusal.message}`] : caps;
  document.commentBefore = [`Confidence: ${confidence}`, ...notes]
    .map((line) => ` ${printable(line)}`)
    .join('\n');
  return [document.toString()];
}

/** A list names all its containers, since kustomize moves those that a patch names to the front. */
function podSpecOf({ pod, sizing }: TemplateSize, vpa: Vpa): Record<string, object[]> {
  const spec: Record<string, object[]> = {};
  for (const container of sizing.containers) {
    const { list, index, name } = container;
    const all = pod.spec[list] ?? [];
    const present = all[index]?.resources;
    const { requests, limits } =
      (sizing.refusal ? asItIs(container, present, vpa) : withHeld(container, present)) ?? {};
    if (!requests || !all[index]) continue;
    const entries = (spec[list] ??= all.map((each) => ({ name: each.name })));
    entries[index] = { name, resources: { requests, limits } };
  }
  return spec;
}

/** The template's values, of those that the VPA controls. */
function asItIs(
  { name, recommended }: ContainerSizing,
  present: Container['resources'],
  vpa: Vpa,
): Container['resources'] {
  const controlled = (list: ResourceList = {}): ResourceList | undefined => {
    const entries = Object.entries(list).filter(([resource]) => resource in recommended);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const setsLimits = policyFor(vpa, name)?.controlledValues !== 'RequestsOnly';
  return {
    requests: controlled(present?.requests),
    limits: setsLimits ? controlled(present?.limits) : undefined,
  };
}

/** What is held for an HPA may come from an earlier patch, and must not fall back to the base. */
function withHeld({ write, caps }: ContainerSizing, present: Container['resources']): Container['resources'] {
  const result = { ...write };
  for (const { resource } of caps.filter(({ reason }) => reason === 'HeldForHpa')) {
    for (const side of SIDES) {
      const held = present?.[side]?.[resource];
      if (held !== undefined) result[side] = { [resource]: held, ...result[side] };
    }
  }
  return result;
}
