import { containerStatus, type Pod } from '../api/index.ts';
import { SIDES, type ContainerSizing } from '../sizing/index.ts';
import { amountOf, type Resource } from '../units/index.ts';
import type { Assessment } from './assess.ts';
import { needOf } from './need.ts';
import type { Situation } from './snapshot.ts';

/** The same resize, in which no container gets more of these resources than it runs with. */
export function holdingGrowth(
  whole: Assessment,
  resources: readonly Resource[],
  situation: Situation,
): Assessment {
  const { pod, sizing } = whole;
  if (!sizing || resources.length === 0) return whole;
  const containers = sizing.containers.map((container) =>
    resources.reduce((held, resource) => withoutGrowth(pod, held, resource), container),
  );
  const narrowed = { ...sizing, containers, differs: true };
  return { pod, sizing: narrowed, need: needOf(pod, narrowed, situation) };
}

/** A cut stays in, or the whole resize would be sent again for asking less. */
function withoutGrowth(pod: Pod, container: ContainerSizing, resource: Resource): ContainerSizing {
  if ((container.next.requests[resource] ?? 0) <= (container.current.requests[resource] ?? 0))
    return container;
  const present = containerStatus(pod, container.name)?.resources;
  const [next, write] = [{ ...container.next }, { ...container.write }];
  for (const side of SIDES) {
    const text = present?.[side]?.[resource];
    if (text === undefined) continue;
    next[side] = { ...next[side], [resource]: amountOf(resource, text) };
    write[side] = { ...write[side], [resource]: text };
  }
  return { ...container, next, write };
}
