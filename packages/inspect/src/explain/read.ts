import {
  modeOf,
  namespaceOf,
  type Node,
  type UpdateMode,
  type Vpa,
  type VpaCheckpoint,
} from '@snug/core/api';
import { DEFAULT_UPDATE_SETTINGS, type UpdateSettings, type UpdateSnapshot } from '@snug/core/updates';
import { API, hasStatusCode, PodTargets, Store, type WatchContext } from '@snug/kube';
import type { LinkContext } from '@snug/kube/fit';
import { SizingSources } from '@snug/kube/sizing';
import { readUpdateSettings, UpdateSources, workloadSnapshotOf } from '@snug/kube/snapshot';
import { findVpa, ForbiddenError, loaded, UsageGauge, type WantedName } from '../cluster/index.ts';
import type { Explanation } from '../explanation/index.ts';
import { assumedFlagsNotes, explainVpa, inMode } from './explain.ts';

export interface ExplainRequest {
  namespace: string;
  wanted: WantedName;
  /** Answers as if the VPA were in this mode. */
  mode?: UpdateMode;
}

interface Surroundings {
  targets: PodTargets;
  nodes: Store<Node>;
  snapshotOf: (vpa: Vpa) => UpdateSnapshot;
  /** Absent when the whole cluster could be read. */
  confinement?: string;
  forbiddenKinds: string[];
}

export async function readExplanation(context: LinkContext, request: ExplainRequest): Promise<Explanation> {
  const { namespace, wanted, mode } = request;
  const published = await readUpdateSettings(context.kube, context.ownNamespace);
  const settings = published ?? DEFAULT_UPDATE_SETTINGS;
  const { targets, nodes, snapshotOf, confinement, forbiddenKinds } = await readSurroundings(
    context,
    settings,
  );
  const vpa = findVpa(targets, namespace, wanted);
  const gauge = new UsageGauge(context, nodes);
  const [checkpoints] = await Promise.all([readCheckpoints(context, vpa), gauge.refresh()]);
  const notes = confinement ? [confinement] : [];
  if (forbiddenKinds.length > 0)
    notes.push(
      `You may not list ${forbiddenKinds.join(' or ')}, so these verdicts may differ from the updater's.`,
    );
  if (!published && !confinement) notes.push(...assumedFlagsNotes(vpa, context.ownNamespace));
  if (!checkpoints) notes.push('You may not list VerticalPodAutoscalerCheckpoints, so none could be read.');
  if (mode && settings.dryRun)
    notes.push('The updater runs with --dry-run, so it would only report these actions.');
  if (mode)
    notes.unshift(`The pods' verdicts are those that mode ${mode} would give. Nothing has been changed.`);
  const snapshot = snapshotOf(mode ? inMode(vpa, mode) : vpa);
  const usageOf = gauge.usageOf.bind(gauge);
  const actual = mode && mode !== modeOf(vpa) ? vpa : undefined;
  return explainVpa(
    { snapshot, settings, actual, checkpoints: checkpoints ?? [], usageOf, notes },
    Date.now(),
  );
}

/** The updater's own view, or as much of it as someone confined to one namespace may read. */
async function readSurroundings(context: LinkContext, { gates }: UpdateSettings): Promise<Surroundings> {
  try {
    const sources = await loaded(new UpdateSources(context, gates));
    const { targets, fit, sizing } = sources;
    const forbiddenKinds = [...fit.forbiddenKinds, ...sizing.forbiddenKinds];
    return { targets, nodes: fit.nodes, snapshotOf: (vpa) => sources.snapshotOf(vpa), forbiddenKinds };
  } catch (error) {
    if (!(error instanceof ForbiddenError)) throw error;
  }
  const targets = await loaded(new PodTargets(context));
  const sizing = await loaded(
    new SizingSources(context, { owners: targets.owners, pods: targets.pods, gates }),
  );
  const snapshotOf = (vpa: Vpa): UpdateSnapshot => ({
    ...workloadSnapshotOf(targets, vpa),
    sizingContextOf: (pod) => sizing.contextFor(pod),
  });
  const confinement =
    "You may not read the whole cluster, so these verdicts leave out nodes, disruption budgets and the updater's " +
    'flags. The Settled condition has them all.';
  return {
    targets,
    nodes: new Store(context.log),
    snapshotOf,
    confinement,
    forbiddenKinds: sizing.forbiddenKinds,
  };
}

/** Undefined for someone who may not. */
async function readCheckpoints({ kube }: WatchContext, vpa: Vpa): Promise<VpaCheckpoint[] | undefined> {
  const all = await kube.list<VpaCheckpoint>(API.checkpoints, namespaceOf(vpa)).catch((error: unknown) => {
    if (!hasStatusCode(error, 403, 404)) throw error;
    return hasStatusCode(error, 403) ? undefined : [];
  });
  return all?.filter(({ spec }) => spec?.vpaObjectName === vpa.metadata.name);
}
