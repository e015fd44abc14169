import { MIB, SECOND_MS } from '@snug/core/units';
import type { ReplayedSeries } from '../replay.ts';
import type { TraceSample } from '../trace/index.ts';
import type { Curve, PlottedSeries } from './page-data.ts';

// Keeps a page of hundreds of series to some megabytes.
const POINTS_PER_PAGE = 250_000;
const POINTS_PER_SERIES = { least: 200, most: 10_000 };

/** Thins usage to the highest of each run of samples, so that no peak is lost. */
export function plotSeries(
  samples: readonly TraceSample[],
  { name, source, runs }: ReplayedSeries,
  { seriesCount, warmUpMs }: { seriesCount: number; warmUpMs: number },
): PlottedSeries {
  const { least, most } = POINTS_PER_SERIES;
  const samplesPerPoint = Math.ceil(
    samples.length / Math.min(most, Math.max(least, POINTS_PER_PAGE / seriesCount)),
  );
  const peaks: TraceSample[] = [];
  for (const [index, sample] of samples.entries()) {
    const peak = index % samplesPerPoint === 0 ? undefined : peaks.at(-1);
    if (peak) {
      peak.cpuCores = Math.max(peak.cpuCores, sample.cpuCores);
      peak.memoryBytes = Math.max(peak.memoryBytes, sample.memoryBytes);
    } else peaks.push({ ...sample });
  }
  return {
    title: `${source} / ${name}`,
    scoredFromSeconds: ((samples[0]?.timeMs ?? 0) + warmUpMs) / SECOND_MS,
    usage: curveOf(peaks),
    samplesPerPoint,
    requests: runs.map(({ strategy, changes }) => ({ strategy, curve: curveOf(changes) })),
  };
}

function curveOf(points: readonly TraceSample[]): Curve {
  const rounded = (value: number): number => Number(value.toPrecision(4));
  return [
    points.map(({ timeMs }) => timeMs / SECOND_MS),
    points.map(({ cpuCores }) => rounded(cpuCores)),
    points.map(({ memoryBytes }) => rounded(memoryBytes / MIB)),
  ];
}
