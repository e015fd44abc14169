// Warnings about flags that are valid, and probably do not do what was meant.
import { amountOf, amountsOf, MIB, unitDoubts } from '@snug/core/units';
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
    // Below 2 it is more likely a factor than a percentage.
    const meant = margin < 2 ? margin - 1 : margin / 100;
    doubts.push(
      `--recommendation-margin-fraction: That adds ${tidy(margin * 100)}%. For ${tidy(meant * 100)}%, write ${tidy(meant)}.`,
    );
  }
  const memory = flags['container-recommendation-max-allowed-memory'] ?? '';
  // Kubernetes itself prints 1.2Gi as 1288490188800m.
  const ofMemory =
    memory.endsWith('m') && (amountOf('memory', memory) ?? 0) < MIB
      ? [`That is in thousandths of a byte. For mebibytes, write ${memory.slice(0, -1)}Mi.`]
      : unitDoubts(amountsOf({ memory }));
  return [...doubts, ...ofMemory.map((doubt) => `--container-recommendation-max-allowed-memory: ${doubt}`)];
}

function tidy(value: number): number {
  return Number(value.toPrecision(12));
}
