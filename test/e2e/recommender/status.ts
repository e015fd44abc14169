import assert from 'node:assert/strict';
import { eventually, type Namespace } from '../../support/index.ts';

/** The VPA's entry for each container, by name. */
export async function entries(ns: Namespace, vpaName = 'web'): Promise<Record<string, any>> {
  const { status } = await ns.get('VPA', vpaName);
  const list = status?.recommendation?.containerRecommendations ?? [];
  return Object.fromEntries(list.map((entry: any) => [entry.containerName, entry]));
}

/** Waits until the VPA has exactly these targets, by container name. */
export function targetsBecome(
  ns: Namespace,
  expected: Record<string, object>,
  vpaName = 'web',
  timeoutMs?: number,
) {
  return eventually(
    async () => {
      const found = await entries(ns, vpaName);
      assert.deepEqual(
        Object.fromEntries(Object.entries(found).map(([name, { target }]) => [name, target])),
        expected,
      );
      return found;
    },
    { timeoutMs },
  );
}

/** Waits for a condition with this reason, and gives it. */
export function conditionBecomes(ns: Namespace, type: string, reason: string | undefined, vpaName = 'web') {
  return eventually(async () => {
    const condition = await ns.condition(vpaName, type);
    assert.equal(condition?.reason, reason, `${type} is ${JSON.stringify(condition)}`);
    return condition ?? true;
  });
}

export const IDLE = { cpu: '25m', memory: '250Mi' };
export const BUSY_USAGE = { cpu: '800m', memory: '380Mi' };
export const BUSY = { cpu: '920m', memory: '476450463' };

export const addressedTo = (name: string) => ({ spec: { recommenders: [{ name }] } });
