import { keyOf, type Pod, type PodSpec } from '../api/index.ts';
import { hardSpreadConstraints } from './domains.ts';
import { findPlace, type Fit } from './find-place.ts';
import { FitCheck } from './fit-check.ts';
import { domainOf } from './host.ts';
import { pinnedNodeName } from './node-rules.ts';
import { mayPreemptEarly, victimOf } from './preemption.ts';
import type { FitSnapshot } from './snapshot.ts';

/**
 * Spares siblings the search of every node: where one's replacement fits nowhere, the next can only fit in the room
 * that it frees itself. Good until the snapshot changes.
 */
export class Misfits {
  private readonly byShape = new Map<string, Fit>();
  private readonly victims = new Map<string, Pod | undefined>();

  constructor(private readonly snapshot: FitSnapshot) {}

  /** The same kind of answer as `findPlace`. A misfit has the message of the first of its shape. */
  findPlace(pod: Pod): Fit {
    const known = this.byShape.size > 0 ? this.byShape.get(shapeOf(pod)) : undefined;
    if (known && !this.fitsOwnRoom(pod)) return known;
    const fit = findPlace(this.snapshot, pod);
    if ((fit.kind === 'unfit' || fit.kind === 'needsNode') && isPlacedNodeByNode(pod.spec))
      this.byShape.set(shapeOf(pod), fit);
    return fit;
  }

  /** A pod that could be preempted for this replacement. Siblings have the same, unless a spread tells their domains apart. */
  victimOf(pod: Pod): Pod | undefined {
    if (!mayPreemptEarly(pod)) return undefined;
    const oldNode = this.snapshot.hosts.get(this.snapshot.nodeNameOf(keyOf(pod)) ?? '');
    const domains = hardSpreadConstraints(pod.spec).map(({ topologyKey }) => domainOf(oldNode, topologyKey));
    const shape = shapeOf(pod) + domains.join();
    if (!this.victims.has(shape)) this.victims.set(shape, victimOf(this.snapshot, pod));
    return this.victims.get(shape);
  }

  private fitsOwnRoom(pod: Pod): boolean {
    const { snapshot } = this;
    const hosts = snapshot.hostsHeldBy(keyOf(pod));
    return snapshot.without(keyOf(pod), () => {
      const check = new FitCheck(snapshot, pod);
      return hosts.some((host) => check.admits(host));
    });
  }
}

function shapeOf({ metadata: { namespace, labels }, spec }: Pod): string {
  return JSON.stringify([namespace, labels, spec]);
}

/** A sibling's leaving changes nothing for it on any other node. A pinned pod has only one node to ask anyway. */
function isPlacedNodeByNode(spec: PodSpec): boolean {
  const { podAffinity, podAntiAffinity } = spec.affinity ?? {};
  return (
    pinnedNodeName(spec) === undefined &&
    hardSpreadConstraints(spec).length === 0 &&
    !podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length &&
    !podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length &&
    (spec.volumes ?? []).every((volume) => 'emptyDir' in volume || 'hostPath' in volume)
  );
}
