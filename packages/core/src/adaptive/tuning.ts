import type { Lean } from './choice.ts';

export interface Caution {
  /** What a slot short of CPU costs. A slot in which a whole typical request lies idle costs 1. */
  shortfallCost: number;
  /** Memory's margin over its level. */
  levelMargin: number;
  /** Memory's headroom, as a multiple of how far its peaks rise above the level. */
  peakFactor: number;
}

export const CAUTION: Record<Lean, Caution> = {
  savings: { shortfallCost: 2, levelMargin: 0.05, peakFactor: 1.05 },
  balanced: { shortfallCost: 4, levelMargin: 0.065, peakFactor: 1.15 },
  safety: { shortfallCost: 12, levelMargin: 0.15, peakFactor: 1.6 },
};
