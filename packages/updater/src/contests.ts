import type { FitSnapshot } from '@snug/core/fit';
import { contestObstacle, goesBeforeRivals, type Action, type Obstacle } from '@snug/core/updates';
import type { Ledger } from './ledger.ts';
import type { Turns } from './scheduling/turns.ts';

const LEAST_RETRY_MS = 2000;
// However many VPAs are held, they are checked again at about this pace.
const RETRY_MS_PER_HELD = 20;

export interface ContestsParts {
  fit: FitSnapshot;
  ledger: Pick<Ledger, 'unplaced'>;
  turns: Pick<Turns, 'isGranted'>;
}

/** Keeps evictions from vying for scarce room. The check is costly, so it is first made in a VPA's turn. */
export class Contests {
  private readonly held = new Set<string>();

  constructor(private readonly parts: ContestsParts) {}

  /** For one review. Only its first eviction is carried out, so that one's answer stands for the rest. */
  judgeFor(key: string, nowMs: number): (action: Action) => Obstacle | undefined {
    const { fit, ledger, turns } = this.parts;
    const wasHeld = this.held.delete(key);
    let first: { obstacle: Obstacle | undefined } | undefined;
    return (action) => {
      if (action.kind === 'resize' || !action.nodeName || goesBeforeRivals(action)) return undefined;
      if (!wasHeld && !turns.isGranted(key)) return undefined;
      first ??= { obstacle: contestObstacle(action, fit, ledger.unplaced) };
      if (!first.obstacle) return undefined;
      const retryMs = Math.max(LEAST_RETRY_MS, RETRY_MS_PER_HELD * this.held.add(key).size);
      return { ...first.obstacle, untilMs: nowMs + retryMs };
    };
  }

  forget(key: string): void {
    this.held.delete(key);
  }
}
