import { compareClaims, namespaceOf, type TargetRef, type Vpa, type Workload } from '@snug/core/api';
import { targetOf } from '@snug/core/estimation';
import type { Targets } from '@snug/kube';
import { lastingOwnerOf, missingVpaOf } from '@snug/kube/enrolment';
import { UsageError } from '@snug/runtime';
import { someOf } from '@snug/runtime/terminal';

const MOST_SUGGESTED = 10;
const SHORT_KINDS = new Map([
  ['vpa', 'verticalpodautoscaler'],
  ['deploy', 'deployment'],
  ['sts', 'statefulset'],
  ['ds', 'daemonset'],
  ['rs', 'replicaset'],
  ['rc', 'replicationcontroller'],
  ['cj', 'cronjob'],
]);

export interface WantedName {
  text: string;
  matches: (ref: TargetRef) => boolean;
}

/** Reads kubectl's forms: `web`, `deploy/web`, `deployments.apps/web` and `deployment web`. */
export function parseName(words: readonly string[]): WantedName {
  const parts = words.join('/').toLowerCase().split('/');
  const name = parts.pop();
  if (!name || parts.length > 1) throw new UsageError('Name one object, as web or deployment/web');
  const written = parts[0]?.split('.')[0];
  const kind = SHORT_KINDS.get(written ?? '') ?? written;
  const matches = (ref: TargetRef): boolean =>
    ref.name === name &&
    (kind === undefined || [kind, kind.replace(/s$/, '')].includes(ref.kind.toLowerCase()));
  return { text: words.join('/'), matches };
}

/** By its own name, or else by its workload's. */
export function findVpa(targets: Targets, namespace: string, { text, matches }: WantedName): Vpa {
  const vpas = targets.vpasIn(namespace);
  const named = vpas.find(({ metadata: { name } }) => matches({ kind: 'VerticalPodAutoscaler', name }));
  const aimed = vpas.filter(({ spec }) => spec.targetRef && matches(spec.targetRef));
  if (!named) requireOne(aimed.map(targetOf));
  const vpa = named ?? aimed.find((candidate) => !isOverruled(candidate, targets)) ?? aimed[0];
  if (vpa) return vpa;
  const others = listed(vpas.map(({ metadata }) => metadata.name));
  const enrol = `run \`snug enroll ${namespace}\``;
  const canEnrol = workloadsIn(targets, namespace).some((workload) => {
    const aim = missingVpaOf(workload, targets)?.spec.targetRef;
    return aim && matches(aim);
  });
  const advice = others ? `It has ${others}` : `Choose another with -n, or ${enrol}`;
  throw new Error(
    `Namespace ${namespace} has no VPA for ${text}. ${canEnrol ? `To give that workload one, ${enrol}` : advice + namespaceHint(text)}`,
  );
}

/** A custom kind is known once a VPA targets it. */
export function findWorkload(targets: Targets, namespace: string, { text, matches }: WantedName): TargetRef {
  const workloads = workloadsIn(targets, namespace);
  const found = workloads
    .map(({ apiVersion, kind, metadata: { name } }) => ({ apiVersion, kind, name }))
    .filter(matches);
  requireOne(found.map(({ kind, name }) => `${kind}/${name}`));
  const ref =
    found[0] ??
    targets
      .vpasIn(namespace)
      .map(({ spec }) => spec.targetRef)
      .find((aim) => aim && matches(aim));
  if (ref) return ref;
  const others = listed(workloads.flatMap((workload) => lastingOwnerOf(workload)?.name ?? []));
  const advice = others ? `It has ${others}` : 'Choose another with -n';
  throw new Error(`Namespace ${namespace} has no workload ${text}. ${advice}${namespaceHint(text)}`);
}

export function isOverruled(vpa: Vpa, targets: Targets): boolean {
  const [strongest] = targets.rivalsOf(vpa);
  return strongest !== undefined && compareClaims(strongest, vpa) < 0;
}

function workloadsIn({ owners }: Targets, namespace: string): Workload[] {
  return [...owners.workloads.values()].filter((each) => namespaceOf(each) === namespace);
}

/** Snug's own messages write `namespace/name`, where kubectl's form has a kind. */
function namespaceHint(text: string): string {
  const [prefix = '', name] = text.toLowerCase().split('/');
  const isKind =
    [...SHORT_KINDS, ['job', 'pod', 'po']].flat().some((kind) => [kind, `${kind}s`].includes(prefix)) ||
    prefix.includes('.');
  return name && !isKind ? `. If ${prefix} is a namespace, write ${name} -n ${prefix}` : '';
}

function requireOne(labels: string[]): void {
  const distinct = [...new Set(labels)].sort();
  if (distinct.length > 1) throw new UsageError(`Say which one: ${distinct.join(' or ').toLowerCase()}`);
}

function listed(names: string[]): string {
  return someOf(names.sort(), MOST_SUGGESTED);
}
