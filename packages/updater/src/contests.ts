import { pinnedNodeName, type FitSnapshot } from '@snug/core/fit';
import {
  contestObstacle,
  goesBeforeRivals,
  type Action,
  type Eviction,
  type Obstacle,
} from '@snug/core/updates';
import type { Ledger } from './ledger.ts';
import type { Turns } from './scheduling/turns.ts';

// Nothing else tells a VPA that another's replacement has come.
export const RIVALRY_RETRY_MS = 2000;
// However many VPAs are held, they are checked again at about this pace.
const RETRY_MS_PER_HELD = 20;
// Each daemon, and each pod with a claim, may have a node of its own, so one's obstacle says little of the next.
const MOST_TIED_JUDGED = 8;

export interface ContestsParts {
  fit: FitSnapshot;
  ledger: Pick<Ledger, 'unplaced'>;
  turns: Pick<Turns, 'isGranted'>;
}

/** Keeps evictions from vying for scarce room. The check is costly, so it is first made in a VPA's turn. */
export class Contests {
  /** Each VPA's first eviction that has to wait. */
  private readonly held = new Map<string, Eviction>();

  constructor(private readonly parts: ContestsParts) {}

  /** For one review. Only its first eviction that passes is carried out, so the last answer stands for the rest. */
  judgeFor(key: string, nowMs: number): (action: Action) => Obstacle | undefined {
    const { fit, ledger, turns } = this.parts;
    const wasHeld = this.held.delete(key);
    let judged = 0;
    let obstacle: Obstacle | undefined;
    return (action) => {
      if (action.kind === 'resize' || !action.nodeName || goesBeforeRivals(action)) return undefined;
      if (!wasHeld && !turns.isGranted(key)) return undefined;
      const { spec } = action.replacement;
      const isTied =
        pinnedNodeName(spec) !== undefined || spec.volumes?.some((each) => each.persistentVolumeClaim);
      if (judged === 0 || (obstacle && isTied && judged < MOST_TIED_JUDGED)) {
        judged++;
        obstacle = contestObstacle(action, fit, ledger.unplaced, this.heldBefore(action));
      }
      if (!obstacle) return undefined;
      if (!this.held.has(key)) this.held.set(key, action);
      return { ...obstacle, untilMs: nowMs + Math.max(RIVALRY_RETRY_MS, RETRY_MS_PER_HELD * this.held.size) };
    };
  }

  forget(key: string): void {
    this.held.delete(key);
  }

  /** The most urgent, if it is of a higher class. Otherwise a stream of lesser ones could keep it waiting. */
  private heldBefore({ urgency }: Eviction): Eviction | undefined {
    let first: Eviction | undefined;
    for (const each of this.held.values()) if (!first || each.urgency > first.urgency) first = each;
    return first && Math.floor(first.urgency) > Math.floor(urgency) ? first : undefined;
  }
}
