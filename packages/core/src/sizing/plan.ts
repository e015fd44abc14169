import type { PodSpec, Vpa } from '../api/index.ts';
import type { NodeRoom } from '../fit/index.ts';
import type { Resource } from '../units/index.ts';
import { boostFor } from './boost.ts';
import { dropLostBoosts, keepBelowLimit, wantBoost } from './boosted-draft.ts';
import { applyContainerCaps } from './container-caps.ts';
import type { Occasion, SizingContext } from './context.ts';
import { adjust, sizeAt, type Cause, type Draft } from './draft.ts';
import { nodeCeilings } from './node-room.ts';
import { applyPodCaps, type Ceiling } from './pod-caps.ts';
import { wouldKeepBoost } from './pod-resources.ts';
import { applyPolicyCaps } from './policy-caps.ts';
import { quotaCeilings } from './quota.ts';
import { rulesFor, type Rules } from './rules.ts';
import { ignoresNodeSize } from './settings.ts';
import type { Subject } from './subjects.ts';
import { draftOf, metricOn, wishFor, type Field, type Wish } from './wishes.ts';

export interface ResourcePlan {
  wishes: Wish[];
  rules: Rules;
  lower: Draft;
  upper: Draft;
  /** After every cap. */
  settled: Draft;
  /** The same, with any startup boost. */
  final: Draft;
}

export type Plan = Record<Resource, ResourcePlan>;

/** Applies the caps in their order: policy and containers, then the pod as a whole, then the boost. */
export function planPod(
  spec: PodSpec,
  subjects: readonly Subject[],
  vpa: Vpa,
  context: SizingContext,
  occasion: Occasion,
): Plan {
  const plan = perResource((resource): ResourcePlan => {
    const wishes = subjects.map((subject) => wishFor(subject, resource, vpa, context));
    const rules = rulesFor(spec, resource, context.limitRanges);
    const capped = (field: Field): Draft => {
      const draft = applyPolicyCaps(draftOf(wishes, field), rules.podRange, rules.containerRange);
      return applyContainerCaps(field === 'target' ? unboost(draft, wishes) : draft, rules);
    };
    const settled = capped('target');
    return {
      wishes,
      rules,
      lower: capped('lowerBound'),
      upper: capped('upperBound'),
      settled,
      final: settled,
    };
  });

  const rooms = ignoresNodeSize(vpa) ? [] : roomsOn(occasion, context);
  const node = nodeCeilings(spec, { cpu: plan.cpu.settled, memory: plan.memory.settled }, rooms);
  const ceilingsOn = (resource: Resource, onNode: Ceiling | undefined): Ceiling[] => [
    ...(onNode ? [onNode] : []),
    ...quotaCeilings(spec, resource, context, occasion),
  ];
  const { cpu, memory } = perResource((resource): ResourcePlan => {
    const settled = applyPodCaps(
      plan[resource].settled,
      plan[resource].rules,
      ceilingsOn(resource, node[resource]),
    );
    return { ...plan[resource], settled, final: settled };
  });

  if (!context.gates.CPUStartupBoost || occasion.kind === 'resize') return { cpu, memory };
  const boosts = subjects.map(({ isManaged, container: { name } }, position) => {
    // Without a request to go back to, the boost would end at 1m, and an HPA would divide usage by that.
    const misleadsHpa = !cpu.settled[position]?.request && metricOn(name, 'cpu', context);
    return isManaged && !misleadsHpa ? boostFor(vpa, name) : undefined;
  });
  if (!boosts.some(Boolean) || wouldKeepBoost(spec, context)) return { cpu, memory };
  const wanted = wantBoost(cpu.settled, boosts, context.maxBoostMillicores);
  const valid = dropLostBoosts(keepBelowLimit(applyContainerCaps(wanted, cpu.rules)), cpu.settled);
  // Memory is settled, so only the nodes that hold all of it come into question.
  const fixedMemory = memory.settled.map((entry) => ({ ...entry, isFree: false }));
  const onNode = nodeCeilings(spec, { cpu: valid, memory: fixedMemory }, rooms).cpu;
  const final = keepBelowLimit(applyPodCaps(valid, cpu.rules, ceilingsOn('cpu', onNode)));
  return { cpu: { ...cpu, final }, memory };
}

export function withoutChanges(plan: Plan, cause: Cause): Plan {
  return perResource((resource) => {
    const atStart = adjust(plan[resource].settled, cause, ({ slot }) => slot.start);
    const settled = atStart.map((entry) => ({ ...entry, isFree: false }));
    return { ...plan[resource], settled, final: settled };
  });
}

/** A CPU request that equalled its limit still does, and one that was below it stays below. */
export function withCpuInItsClass(plan: Plan): Plan {
  const settled = adjust(
    keepBelowLimit(plan.cpu.settled),
    { reason: 'ContainerLimit' },
    ({ slot: { start }, limit }) =>
      limit && start.request?.amount === start.limit?.amount ? { request: limit, limit } : undefined,
  );
  return { ...plan, cpu: { ...plan.cpu, settled, final: settled } };
}

function roomsOn({ kind }: Occasion, { nodeRooms = [], closedNodeRoom }: SizingContext): readonly NodeRoom[] {
  return kind === 'resize' && closedNodeRoom ? [...nodeRooms, closedNodeRoom] : nodeRooms;
}

function unboost(draft: Draft, wishes: readonly Wish[]): Draft {
  return draft.map((entry, index) => {
    const request = wishes[index]?.unboosted;
    if (!request) return entry;
    const slot = { ...entry.slot, leastLimit: entry.slot.proportion.limit };
    return { ...entry, slot, ...sizeAt(slot, request), isFree: true };
  });
}

function perResource<T>(make: (resource: Resource) => T): Record<Resource, T> {
  return { cpu: make('cpu'), memory: make('memory') };
}
