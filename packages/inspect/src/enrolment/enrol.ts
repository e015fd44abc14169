import { ENROLMENT_ANNOTATIONS } from '@snug/core/annotations';
import { isMadeByEnrolment, keyOf, type KubeObject, type Vpa } from '@snug/core/api';
import { targetOf } from '@snug/core/estimation';
import { API, hasStatusCode, Targets, type WatchContext } from '@snug/kube';
import { createIfAbsent, isAsEnrolled, isEnrolled, missingVpaOf } from '@snug/kube/enrolment';
import { loaded } from '../cluster/index.ts';

export interface EnrolmentOptions {
  undo: boolean;
  /** Leaves the namespace's label as it is. */
  once: boolean;
  dryRun: boolean;
}

export interface Enrolment {
  version: 1;
  namespace: string;
  dryRun: boolean;
  label: 'set' | 'removed' | 'unchanged';
  vpas: { name: string; target: string; outcome: 'created' | 'deleted' | 'kept' }[];
}

export async function enrol(
  context: WatchContext,
  namespace: string,
  options: EnrolmentOptions,
): Promise<Enrolment> {
  const { kube } = context;
  const { undo, once, dryRun } = options;
  const targets = await loaded(new Targets(context));
  // The label goes first, or the recommender would put back what is being deleted.
  if (!once) await setLabel(context, namespace, options);

  const vpas: Enrolment['vpas'] = [];
  const note = (vpa: Vpa, outcome: Enrolment['vpas'][number]['outcome']): void =>
    void vpas.push({ name: vpa.metadata.name, target: targetOf(vpa), outcome });
  if (undo) {
    for (const vpa of targets.vpasIn(namespace).filter(isMadeByEnrolment)) {
      const isUnused = isAsEnrolled(vpa);
      if (isUnused && !dryRun)
        await kube.delete(API.vpas, vpa.metadata, { body: { preconditions: { uid: vpa.metadata.uid } } });
      note(vpa, isUnused ? 'deleted' : 'kept');
    }
  } else {
    const missing = [...targets.owners.workloads.values()].flatMap(
      (each) => missingVpaOf(each, targets) ?? [],
    );
    for (const vpa of new Map(missing.map((each) => [keyOf(each), each])).values()) {
      if (dryRun || (await createIfAbsent(kube, vpa))) note(vpa, 'created');
    }
  }
  vpas.sort((a, b) => (a.name < b.name ? -1 : 1));
  return { version: 1, namespace, dryRun, label: once ? 'unchanged' : undo ? 'removed' : 'set', vpas };
}

/** For an undo that leaves the label. Someone who may not read the namespace gets no warning. */
export async function labelWarning({ kube }: WatchContext, name: string): Promise<string | undefined> {
  const isLabelled = await kube.get<KubeObject>(API.namespaces, { name }).then(isEnrolled, () => false);
  return isLabelled
    ? `Namespace ${name} keeps its label, so the recommender will enrol its workloads again. Leave out --once.`
    : undefined;
}

async function setLabel(
  { kube }: WatchContext,
  name: string,
  { undo, dryRun }: EnrolmentOptions,
): Promise<void> {
  const labels = { [ENROLMENT_ANNOTATIONS.enroll.key]: undo ? null : 'true' };
  try {
    await kube.patch(
      API.namespaces,
      { name },
      { metadata: { labels } },
      { query: { dryRun: dryRun ? 'All' : undefined } },
    );
  } catch (cause) {
    if (hasStatusCode(cause, 404)) throw new Error(`There is no namespace ${name}`);
    throw hasStatusCode(cause, 403)
      ? new Error('Cannot label the namespace; --once does without', { cause })
      : cause;
  }
}
