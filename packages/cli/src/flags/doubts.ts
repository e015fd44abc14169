// Warnings about flags that are valid, and probably do not do what was meant.
import { amountsOf, unitDoubts } from '@snug/core/units';
import type { EstimationFlags } from './estimation.ts';

/** One line for those of `names` that were written out. */
export function idleFlagDoubts(given: ReadonlySet<string>, names: readonly string[], when: string): string[] {
  const idle = names.filter((name) => given.has(name)).map((name) => `--${name}`);
  return idle.length > 0 ? [`${idle.join(', ')} ${idle.length > 1 ? 'have' : 'has'} no effect ${when}.`] : [];
}

/** Upstream accepts all of these, so none can be refused. */
export function estimationDoubts(flags: EstimationFlags): string[] {
  const doubts = [];
  const margin = flags['recommendation-margin-fraction'];
  if (margin > 1) {
    doubts.push(
      `--recommendation-margin-fraction: That adds ${Math.round(margin * 100)}%. For ${margin}%, write ${margin / 100}.`,
    );
  }
  const memory = flags['container-recommendation-max-allowed-memory'] ?? '';
  const ofMemory = memory.endsWith('m')
    ? [`That is in thousandths of a byte. For mebibytes, write ${memory.slice(0, -1)}Mi.`]
    : unitDoubts(amountsOf({ memory }));
  return [...doubts, ...ofMemory.map((doubt) => `--container-recommendation-max-allowed-memory: ${doubt}`)];
}
