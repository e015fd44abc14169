import { containerStatus, type Pod } from '../api/index.ts';
import { SIDES, type ContainerSizing } from '../sizing/index.ts';
import { amountOf, type Resource } from '../units/index.ts';
import type { Assessment } from './assess.ts';
import { needOf } from './need.ts';
import type { Situation } from './snapshot.ts';

type Level = 'running' | 'asked';

/** The same resize, in which no container gets more of these resources than it runs with, or has `asked` for. */
export function holdingGrowth(
  whole: Assessment,
  resources: readonly Resource[],
  situation: Situation,
  upTo: Level = 'running',
): Assessment {
  const { pod, sizing } = whole;
  if (!sizing || resources.length === 0) return whole;
  const containers = sizing.containers.map((container) =>
    resources.reduce((held, resource) => withoutGrowth(pod, held, resource, upTo), container),
  );
  const narrowed = { ...sizing, containers, differs: true };
  return { pod, sizing: narrowed, need: needOf(pod, narrowed, situation) };
}

/** A cut stays in, or the whole resize would be sent again for asking less. */
function withoutGrowth(
  pod: Pod,
  container: ContainerSizing,
  resource: Resource,
  upTo: Level,
): ContainerSizing {
  const running = container.current.requests[resource] ?? 0;
  const asked = upTo === 'asked' ? pod.spec[container.list]?.[container.index]?.resources : undefined;
  const most = Math.max(running, amountOf(resource, asked?.requests?.[resource]) ?? 0);
  if ((container.next.requests[resource] ?? 0) <= most) return container;
  const present = most > running ? asked : containerStatus(pod, container.name)?.resources;
  const [next, write] = [{ ...container.next }, { ...container.write }];
  for (const side of SIDES) {
    const text = present?.[side]?.[resource];
    if (text === undefined) continue;
    next[side] = { ...next[side], [resource]: amountOf(resource, text) };
    write[side] = { ...write[side], [resource]: text };
  }
  return { ...container, next, write };
}
