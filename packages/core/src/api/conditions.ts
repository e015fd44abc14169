import { formatTime, type Condition } from './meta.ts';
import type { Vpa } from './vpa.ts';

export function vpaCondition(vpa: Vpa, type: string): Condition | undefined {
  return vpa.status?.conditions?.find((condition) => condition.type === type);
}

export function isConditionTrue(vpa: Vpa, type: string): boolean {
  return vpaCondition(vpa, type)?.status === 'True';
}

/**
 * Replaces one writer's condition types with `wanted` and keeps everybody else's.
 * A transition time is renewed only when the status flips, unless `wanted` brings its own.
 */
export function mergeConditions(
  existing: readonly Condition[] = [],
  ownedTypes: readonly string[],
  wanted: readonly Condition[],
  nowMs: number,
): Condition[] {
  const stamped = wanted.map((condition) => {
    const before = existing.find(
      ({ type, status }) => type === condition.type && status === condition.status,
    );
    const lastTransitionTime =
      condition.lastTransitionTime ?? before?.lastTransitionTime ?? formatTime(nowMs);
    return { ...condition, lastTransitionTime };
  });
  const others = existing.filter(({ type }) => !ownedTypes.includes(type));
  return [...others, ...stamped].sort((a, b) => (a.type < b.type ? -1 : 1));
}

export function sameConditions(a: readonly Condition[] = [], b: readonly Condition[] = []): boolean {
  const fields = ['type', 'status', 'reason', 'message', 'lastTransitionTime'] as const;
  const isSame = (condition: Condition, index: number): boolean =>
    fields.every((field) => (condition[field] ?? '') === (b[index]?.[field] ?? ''));
  return a.length === b.length && a.every(isSame);
}
