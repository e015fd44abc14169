import type { SizingReason } from '../reasons/index.ts';
import { readablePair } from '../units/index.ts';
import type { Cap } from './result.ts';

const CAUSES: Record<SizingReason, (by: string) => string> = {
  PodLimitRangeMin: (by) => `to reach the pod minimum of ${by}`,
  PodLimitRangeMax: (by) => `to stay within the pod maximum of ${by}`,
  ContainerLimitRangeMin: (by) => `to reach the container minimum of ${by}`,
  ContainerLimitRangeMax: (by) => `to stay within the container maximum of ${by}`,
  LimitRangeRatio: (by) => `to keep the limit-to-request ratio of ${by}`,
  MinAllowed: () => 'by minAllowed',
  MaxAllowed: () => 'by maxAllowed',
  ContainerLimit: () => "by the container's limit",
  ZeroLimit: () => "since the container's limit is 0",
  MaxLimit: () => 'by the annotation snug.vpa/max-limits',
  PodResources: () => "to stay within the pod's own resources",
  LargestNode: (by) => `to fit the largest eligible node (${by}) beside its daemons`,
  ResourceQuota: (by) => `to stay within its share of ${by || 'a ResourceQuota'}, or what is free there`,
  HeldForHpa: (by) => `since ${by} scales on its utilisation`,
  StartupBoost: () => 'by the startup boost',
  MaxAllowedBoost: () => 'by --max-allowed-cpu-boost',
};

/** `cpu request lowered from 6 to 3.8 to fit the largest eligible node (node-a) beside its daemons`. */
export function describeCap({ reason, resource, of, from, to, by = '' }: Cap): string {
  const texts = readablePair(resource, from, to);
  const [before, after] = [from === 0 ? 'none' : texts[0], to === 0 ? 'none' : texts[1]];
  const move =
    reason === 'HeldForHpa' || reason === 'ZeroLimit'
      ? `held at ${after}, not ${before},`
      : `${to > from ? 'raised' : 'lowered'} from ${before} to ${after}`;
  return `${resource} ${of} ${move} ${CAUSES[reason](by)}`;
}
