import type { Lean } from './choice.ts';

export interface Caution {
  /** What a slot short of CPU costs. A slot in which a whole typical request lies idle costs up to 1. */
  shortfallCost: number;
  /** Memory's margin over its level. */
  levelMargin: number;
  /** Memory's headroom, as a multiple of how far its peaks rise above the level. */
  peakFactor: number;
}

export const CAUTION: Record<Lean, Caution> = {
  savings: { shortfallCost: 1.5, levelMargin: 0.04, peakFactor: 1.05 },
  balanced: { shortfallCost: 2.5, levelMargin: 0.05, peakFactor: 1.12 },
  safety: { shortfallCost: 8, levelMargin: 0.15, peakFactor: 1.6 },
};
