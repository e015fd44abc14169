import type { JSX } from 'preact';
import uPlot from 'uplot';
import { MIB, readableAmount, type Resource } from '@snug/core/units';
import { TRACKS, type SeriesView, type Track } from '../../src/views.ts';
import { themeColour } from '../theme.ts';
import { moment, RESOURCE_NAMES } from '../wording.ts';
import { axis, Plot, type PlotOptions } from './plot.tsx';

const SHORTEST_SPAN_SECONDS = 30;
const HEADROOM = 1.3;
const BINARY_STEPS = Array.from({ length: 24 }, (_, power) => MIB * 2 ** power);
const LABELS: Record<Track, string> = {
  usage: 'Usage',
  request: 'Request',
  target: 'Target',
  lowerBound: 'Lower',
  upperBound: 'Upper',
};

export function HistoryChart({ resource, series }: { resource: Resource; series: SeriesView }): JSX.Element {
  const latest = (track: Track): string =>
    `${LABELS[track]} ${shown(resource, series[resource][track].at(-1))}`;
  return (
    <Plot
      description={`${RESOURCE_NAMES[resource]} over time. Now: ${TRACKS.map(latest).join(', ')}`}
      data={[series.seconds, ...TRACKS.map((track) => series[resource][track])]}
      options={() => options(resource)}
    />
  );
}

function options(resource: Resource): PlotOptions {
  const line = (track: Track, style: uPlot.Series): uPlot.Series => ({
    label: LABELS[track],
    paths: uPlot.paths.stepped?.({ align: 1 }),
    points: { show: false },
    // The legend shows the latest values until the pointer picks a moment.
    value: (plot, value, column, index) =>
      shown(resource, index === null ? plot.data[column]?.at(-1) : value),
    ...style,
  });
  // A young upper bound is many times the target, and would flatten every other line.
  const bound = { stroke: themeColour('band-edge'), width: 1, auto: false };
  const styles: Record<Track, uPlot.Series> = {
    usage: { stroke: themeColour('usage'), fill: themeColour('usage-fill'), width: 1.5 },
    request: { stroke: themeColour('request'), width: 2.5 },
    target: { stroke: themeColour('accent'), width: 1.5, dash: [5 * devicePixelRatio, 4 * devicePixelRatio] },
    lowerBound: bound,
    upperBound: bound,
  };
  return {
    height: 200,
    padding: [8, 20, 0, 0],
    cursor: { y: false, drag: { x: false, y: false }, points: { show: false }, sync: { key: 'history' } },
    scales: {
      x: { range: (_, first, last) => [Math.min(first, last - SHORTEST_SPAN_SECONDS), last] },
      y: { range: (_, __, highest) => [0, (highest || 1) * HEADROOM] },
    },
    series: [{ class: 'unseen' }, ...TRACKS.map((track) => line(track, styles[track]))],
    bands: [
      {
        series: [TRACKS.indexOf('upperBound') + 1, TRACKS.indexOf('lowerBound') + 1],
        fill: themeColour('band'),
      },
    ],
    axes: [
      axis({
        size: 26,
        space: 100,
        grid: { show: false },
        values: (_, ticks) => ticks.map((seconds) => moment(seconds * 1000)),
      }),
      axis({
        size: 52,
        ...(resource === 'memory' && { incrs: BINARY_STEPS }),
        values: (_, ticks) => ticks.map((amount) => (amount === 0 ? '0' : readableAmount(resource, amount))),
      }),
    ],
  };
}

function shown(resource: Resource, amount: number | null | undefined): string {
  return amount == null ? '–' : readableAmount(resource, amount);
}
