import { labelOf, type InstalledProcess } from '../processes.ts';
import { problem, type Finding } from './finding.ts';

/** A gate that only one side has is otherwise named by a VPA's condition, or needs no agreement. */
export function judgeGates(processes: readonly InstalledProcess[]): Finding[] {
  const updaters = processes.filter((each) => each.role === 'updater' && sizesSidecars(each));
  return updaters.flatMap((updater) =>
    processes
      .filter(
        (each) => each.role === 'admission' && each.namespace === updater.namespace && !sizesSidecars(each),
      )
      .map((admission) =>
        problem(
          `${labelOf(updater)} has the gate NativeSidecar and ${labelOf(admission)} has not, so pods are evicted for sidecars that come back unchanged.`,
          'Give every process the same --feature-gates.',
        ),
      ),
  );
}

function sizesSidecars({ args }: InstalledProcess): boolean {
  const valueOf = (gate: string): string | undefined =>
    [...args.join(' ').matchAll(new RegExp(`\\b${gate}\\s*=\\s*(\\w+)`, 'gi'))].at(-1)?.[1];
  return /^(1|t|true)$/i.test(valueOf('NativeSidecar') ?? valueOf('AllAlpha') ?? '');
}
