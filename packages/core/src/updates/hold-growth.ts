import { containerStatus, type Pod } from '../api/index.ts';
import { SIDES, type ContainerSizing } from '../sizing/index.ts';
import { amountOf, type Resource } from '../units/index.ts';
import type { Assessment } from './assess.ts';
import { needOf } from './need.ts';
import type { Situation } from './snapshot.ts';

type Side = (typeof SIDES)[number];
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
  const asked = upTo === 'asked' ? pod.spec[container.list]?.[container.index]?.resources : undefined;
  const runningOf = (side: Side): number =>
    container.current[side][resource] ?? (side === 'limits' ? Infinity : 0);
  const mostOf = (side: Side): number =>
    Math.max(runningOf(side), amountOf(resource, asked?.[side]?.[resource]) ?? 0);
  const grown = SIDES.find((side) => (container.next[side][resource] ?? 0) > mostOf(side));
  if (!grown) return container;
  const present = mostOf(grown) > runningOf(grown) ? asked : containerStatus(pod, container.name)?.resources;
  const [next, write] = [{ ...container.next }, { ...container.write }];
  // A limit stays with its request. One that grows alone stays alone.
  for (const side of grown === 'requests' ? SIDES : [grown]) {
    const text = present?.[side]?.[resource];
    if (text === undefined) continue;
    next[side] = { ...next[side], [resource]: amountOf(resource, text) };
    write[side] = { ...write[side], [resource]: text };
  }
  return { ...container, next, write };
}
