import { BOOST_ANNOTATION_PREFIX } from '../annotations/index.ts';
import { parseJson, parseTime, podCondition, policyFor } from '../api/index.ts';
import type { Pod, ResourceRequirements, StartupBoost, Vpa } from '../api/index.ts';
import { amountOf, SECOND_MS } from '../units/index.ts';
import type { SizingContext } from './context.ts';
import { readResources } from './stored-resources.ts';
import type { Value } from './value.ts';

export { BOOST_ANNOTATION_PREFIX };

export type CpuBoost = NonNullable<StartupBoost['cpu']>;

export function boostFor(vpa: Vpa, containerName: string): CpuBoost | undefined {
  const policy = policyFor(vpa, containerName);
  return policy?.mode === 'Off' ? undefined : (policy?.startupBoost ?? vpa.spec.startupBoost)?.cpu;
}

/** Undefined when the boost adds nothing, as when its parameter is missing or there is no base to multiply. */
export function boostedRequest(boost: CpuBoost, base: Value | undefined): Value | undefined {
  const baseMillicores = base?.amount ?? 0;
  const amount =
    boost.type === 'Quantity'
      ? baseMillicores + (amountOf('cpu', boost.quantity) ?? 0)
      : baseMillicores * Math.floor(boost.factor ?? 1);
  return amount > baseMillicores ? { amount, family: 'decimal' } : undefined;
}

/** The containers that still run with a startup boost. */
export function boostedContainers({ metadata, spec }: Pod): string[] {
  return [...spec.containers, ...(spec.initContainers ?? [])]
    .map(({ name }) => name)
    .filter((name) => metadata.annotations?.[BOOST_ANNOTATION_PREFIX + name] !== undefined);
}

/** What a boosted container was submitted with. */
export function savedBeforeBoost(pod: Pod, containerName: string): ResourceRequirements | undefined {
  return readResources(parseJson(pod.metadata.annotations?.[BOOST_ANNOTATION_PREFIX + containerName]));
}

/** When the container's boost runs out; undefined until the pod is Ready. */
export function boostEndMs(pod: Pod, vpa: Vpa, containerName: string): number | undefined {
  const ready = podCondition(pod, 'Ready');
  if (ready?.status !== 'True') return undefined;
  const seconds =
    policyFor(vpa, containerName)?.startupBoost?.cpu?.durationSeconds ??
    vpa.spec.startupBoost?.cpu?.durationSeconds ??
    0;
  return seconds > 0 ? (parseTime(ready.lastTransitionTime) ?? 0) + seconds * SECOND_MS : 0;
}

/** For the size that a new pod settles on. */
export function withoutBoost(context: SizingContext): SizingContext {
  return { ...context, gates: { ...context.gates, CPUStartupBoost: false } };
}
