import { MIB, SECOND_MS } from '@snug/core/units';
import { stepsMs } from '../loop/steps.ts';
import type { ReplayedSeries } from '../replay.ts';
import type { TraceSample } from '../trace/index.ts';
import type { Curve, PlottedSeries } from './page-data.ts';

// Keeps a page of hundreds of series to some megabytes.
const POINTS_PER_PAGE = 250_000;
const POINTS_PER_SERIES = { least: 200, most: 10_000 };
// A shorter gap would hardly show, and would cost more points than the thinning saves.
const LEAST_GAP_IN_POINTS = 3;

type Point = Pick<TraceSample, 'timeMs'> & Partial<TraceSample>;

export function plotSeries(
  samples: readonly TraceSample[],
  { name, source, runs }: ReplayedSeries,
  { seriesCount, warmUpMs }: { seriesCount: number; warmUpMs: number },
): PlottedSeries {
  const { least, most } = POINTS_PER_SERIES;
  const samplesPerPoint = Math.ceil(
    samples.length / Math.min(most, Math.max(least, POINTS_PER_PAGE / seriesCount)),
  );
  const changeTimesMs = new Set(runs.flatMap(({ changes }) => changes.map(({ timeMs }) => timeMs)));
  return {
    title: `${source} / ${name}`,
    scoredFromSeconds: ((samples[0]?.timeMs ?? 0) + warmUpMs) / SECOND_MS,
    usage: curveOf(peaksOf(samples, samplesPerPoint, changeTimesMs)),
    samplesPerPoint,
    requests: runs.map(({ strategy, changes }) => ({ strategy, curve: curveOf(changes) })),
  };
}

/**
 * Thins usage to the highest of each run of samples, so that no peak is lost. A run ends where a request changes,
 * so that no peak is drawn against an earlier request. A point without usage begins a gap.
 */
function peaksOf(
  samples: readonly TraceSample[],
  samplesPerPoint: number,
  changeTimesMs: ReadonlySet<number>,
): Point[] {
  const steps = stepsMs(samples);
  const points: Point[] = [];
  let peak: TraceSample | undefined;
  let count = 0;
  for (const [index, sample] of samples.entries()) {
    if (!peak || count++ % samplesPerPoint === 0) {
      points.push((peak = { ...sample }));
      count = 1;
    }
    peak.cpuCores = Math.max(peak.cpuCores, sample.cpuCores);
    peak.memoryBytes = Math.max(peak.memoryBytes, sample.memoryBytes);
    const stepMs = steps[index + 1] ?? Infinity;
    if ((samples[index + 1]?.timeMs ?? 0) - sample.timeMs > LEAST_GAP_IN_POINTS * samplesPerPoint * stepMs) {
      points.push({ ...peak, timeMs: sample.timeMs + stepMs }, { timeMs: sample.timeMs + 2 * stepMs });
      peak = undefined;
    }
    if (changeTimesMs.has(sample.timeMs)) peak = undefined;
  }
  return points;
}

function curveOf(points: readonly Point[]): Curve {
  const rounded = (value: number | undefined, unit: number): number | null =>
    value === undefined ? null : Number((value / unit).toPrecision(4));
  return [
    points.map(({ timeMs }) => timeMs / SECOND_MS),
    points.map(({ cpuCores }) => rounded(cpuCores, 1)),
    points.map(({ memoryBytes }) => rounded(memoryBytes, MIB)),
  ];
}
