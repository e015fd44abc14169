/** A target and its bounds, in millicores or bytes. A request outside the bounds is due for an update. */
export interface Band {
  lower: number;
  target: number;
  upper: number;
}

export type StepKind =
  | 'usage'
  | 'margin'
  | 'confidence'
  | 'strategy'
  | 'floor'
  | 'oom'
  | 'hold'
  | 'rounding'
  | 'minAllowed'
  | 'maxAllowed';

/** One line of a derivation: what was done, in words, and the band after it. */
export interface Step {
  kind: StepKind;
  text: string;
  band: Band;
}

export function mapBand({ lower, target, upper }: Band, change: (amount: number) => number): Band {
  return { lower: change(lower), target: change(target), upper: change(upper) };
}

/** Returns the same object when nothing is below `least`. */
export function raisedTo(band: Band, least: number): Band {
  if (band.lower >= least && band.target >= least && band.upper >= least) return band;
  return mapBand(band, (amount) => Math.max(amount, least));
}

/** Returns the same object when nothing is above `most`. */
export function loweredTo(band: Band, most: number): Band {
  if (band.lower <= most && band.target <= most && band.upper <= most) return band;
  return mapBand(band, (amount) => Math.min(amount, most));
}
