import { keyOf, type Pod } from '../api/index.ts';
import { FitCheck } from './fit-check.ts';
import type { Host } from './host.ts';
import type { NodeTemplate } from './node-template.ts';
import { describeRefusal, type Filter, type Refusal } from './refusal.ts';
import type { Requests } from './requests.ts';
import type { FitSnapshot } from './snapshot.ts';

export type Fit =
  /** `victim` could be preempted for it, before the pod that it replaces has freed that node. A new node of `group` would spare it. */
  | { kind: 'fits'; nodeName: string; victim?: Pod; group?: string }
  /** No present node takes it, but a new one of this group would. */
  | { kind: 'needsNode'; group: string; message: string }
  /** `filter` is the one that stopped the nodes that came closest. */
  | { kind: 'unfit'; filter: Filter; message: string }
  | { kind: 'unknown'; message: string };

/** Like the scheduler, compare only so many feasible nodes, so that a large cluster costs no more. */
const MOST_COMPARED = 16;
const MOST_DESCRIBED = 3;
const WRONG_NODE_FILTERS = new Set<Filter>([
  'NodeName',
  'Unschedulable',
  'Taints',
  'NodeSelector',
  'NodeAffinity',
]);

/**
 * Where a pod without a node would run: a pending one, or one from `replacementOf`.
 * The pod of the same name, and room already booked for this one, are left out.
 */
export function findPlace(snapshot: FitSnapshot, pod: Pod): Fit {
  return snapshot.without(keyOf(pod), () => {
    const check = new FitCheck(snapshot, pod);
    const { doubt } = check;
    if (doubt) return { kind: 'unknown', message: doubt };
    const host = likeliestHost(check);
    if (host) return { kind: 'fits', nodeName: host.name };
    const unfit = explainUnfit(check);
    const offer = offerFor(snapshot, pod);
    return offer ? { kind: 'needsNode', group: offer.group, message: unfit.message } : unfit;
  });
}

/** The first of the nodes that `snug nodes` could add that would take the pod. */
export function offerFor(snapshot: FitSnapshot, pod: Pod): NodeTemplate | undefined {
  return snapshot.offers.find((template) => !refusalOnNewNode(snapshot, pod, template));
}

export function refusalOnNewNode(
  snapshot: FitSnapshot,
  pod: Pod,
  template: NodeTemplate,
): Refusal | undefined {
  return snapshot.trial(() => {
    const host = snapshot.imagineNode(template, `new:${template.group}`);
    return new FitCheck(snapshot, pod).refusal(host);
  });
}

/** The emptiest, since a booking is worth most where the scheduler will really put the pod. */
function likeliestHost(check: FitCheck): Host | undefined {
  let best: Host | undefined;
  let compared = 0;
  for (const host of check.candidates()) {
    if (!check.admits(host)) continue;
    if (!best || fullness(host, check.requests) < fullness(best, check.requests)) best = host;
    if (++compared === MOST_COMPARED) break;
  }
  return best;
}

function fullness({ load: { requested }, allocatable }: Host, { cpu, memory }: Requests): number {
  return (requested.cpu + cpu) / allocatable.cpu + (requested.memory + memory) / allocatable.memory;
}

function explainUnfit(check: FitCheck): Extract<Fit, { kind: 'unfit' }> {
  const tallies = new Map<string, { refusal: Refusal; nodes: number }>();
  for (const host of check.candidates()) {
    const refusal = check.refusal(host);
    if (refusal)
      tallies.set(refusal.detail, { refusal, nodes: (tallies.get(refusal.detail)?.nodes ?? 0) + 1 });
  }
  const distance = ({ filter }: Refusal): number => Number(WRONG_NODE_FILTERS.has(filter));
  const ranked = [...tallies.values()].sort(
    (a, b) => distance(a.refusal) - distance(b.refusal) || b.nodes - a.nodes,
  );
  const message = ranked
    .slice(0, MOST_DESCRIBED)
    .map(({ refusal, nodes }) => `${nodes} ${nodes === 1 ? 'node' : 'nodes'}: ${describeRefusal(refusal)}`)
    .join('; ');
  return {
    kind: 'unfit',
    filter: ranked[0]?.refusal.filter ?? 'NodeName',
    message: message || 'there is no node that it could run on',
  };
}
