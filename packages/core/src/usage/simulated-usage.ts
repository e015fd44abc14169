import { USAGE_ANNOTATIONS } from '../annotations/index.ts';
import type { StringMap } from '../api/index.ts';
import { isSlip } from '../spelling/index.ts';
import { amountOf, MIB, quantityOf, RESOURCES, type Amounts, type Resource } from '../units/index.ts';

/** What kwok reports for a container whose pod has no annotation. */
export const KWOK_IDLE_USAGE = { cpu: 1, memory: MIB };

const EXAMPLES = { cpu: '800m or 1.5', memory: '380Mi or 1G' };
const LONGEST_VALUE_SHOWN = 40;
const NAME_PARTS = { cpu: 'cpu', memory: 'mem' };

export interface SimulatedUsage {
  /** Leaves out a resource whose annotation cannot be read. */
  amounts: Amounts;
  /** One sentence for each such annotation, and for each that was probably meant to be one. */
  problems: string[];
}

/** `whenAbsent` stands in for a missing annotation only: a malformed one says that the pod is not idle. */
export function readSimulatedUsage(
  annotations: StringMap | undefined,
  whenAbsent: Amounts = {},
): SimulatedUsage {
  const usage: SimulatedUsage = { amounts: {}, problems: [] };
  for (const resource of RESOURCES) {
    const { key } = USAGE_ANNOTATIONS[resource];
    const text = annotations?.[key]?.trim();
    const fault = text === undefined ? undefined : faultOf(resource, text);
    const amount = text === undefined ? whenAbsent[resource] : amountOf(resource, text);
    if (fault) {
      const shown = JSON.stringify(text?.slice(0, LONGEST_VALUE_SHOWN));
      usage.problems.push(`${key}: ${shown} ${fault}; write one like ${EXAMPLES[resource]}`);
    } else if (amount !== undefined) {
      usage.amounts[resource] = amount;
    }
    const slip = text === undefined && Object.keys(annotations ?? {}).find((one) => isSlipFor(resource, one));
    if (slip) usage.problems.push(`${slip} is not read; did you mean ${key}?`);
  }
  return usage;
}

/** Whether `readSimulatedUsage` has a use for an annotation, be it only to tell of a slip. */
export function bearsOnUsage(key: string): boolean {
  return RESOURCES.some((resource) => isSlipFor(resource, key));
}

function isSlipFor(resource: Resource, written: string): boolean {
  const [lower, { key }] = [written.toLowerCase(), USAGE_ANNOTATIONS[resource]];
  const isAimedAtKwok = lower.includes('kwok') && lower.includes(NAME_PARTS[resource]);
  return isAimedAtKwok || key.endsWith(`/${lower}`) || isSlip(lower, key);
}

function faultOf(resource: Resource, text: string): string | undefined {
  const quantity = quantityOf(text);
  if (!quantity) return 'is not a quantity';
  if (quantity.nanos < 0n) return 'is negative';
  return resource === 'memory' && text.endsWith('m') ? 'is in thousandths of a byte' : undefined;
}
