import { USAGE_ANNOTATIONS } from '../annotations/index.ts';
import type { StringMap } from '../api/index.ts';
import { amountOf, MIB, RESOURCES, type Amounts } from '../units/index.ts';

/** What kwok reports for a container whose pod has no annotation. */
export const KWOK_IDLE_USAGE = { cpu: 1, memory: MIB };

const EXAMPLES = { cpu: '800m or 1.5', memory: '380Mi or 1G' };
const LONGEST_VALUE_SHOWN = 40;

export interface SimulatedUsage {
  /** Only what is annotated and readable. */
  amounts: Amounts;
  /** One sentence for each annotation that is not. */
  problems: string[];
}

export function readSimulatedUsage(annotations: StringMap | undefined): SimulatedUsage {
  const usage: SimulatedUsage = { amounts: {}, problems: [] };
  for (const resource of RESOURCES) {
    const { key } = USAGE_ANNOTATIONS[resource];
    const text = annotations?.[key]?.trim();
    if (text === undefined) continue;
    const amount = amountOf(resource, text);
    if (amount === undefined || amount < 0 || /^-.*[1-9]/.test(text)) {
      const fault = amount === undefined ? 'is not a quantity' : 'is negative';
      const shown = JSON.stringify(text.slice(0, LONGEST_VALUE_SHOWN));
      usage.problems.push(`${key}: ${shown} ${fault}; write one like ${EXAMPLES[resource]}`);
    } else {
      usage.amounts[resource] = amount;
    }
  }
  return usage;
}
