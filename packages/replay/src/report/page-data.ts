/** Columns of Unix seconds, cores and mebibytes. Null begins a gap. */
export type Curve = [seconds: number[], cpu: (number | null)[], memory: (number | null)[]];

/** What the page's script gets for one series. */
export interface PlottedSeries {
  title: string;
  scoredFromSeconds: number;
  usage: Curve;
  /** How many samples each point of `usage` is the highest of. */
  samplesPerPoint: number;
  requests: { strategy: string; curve: Curve }[];
}
