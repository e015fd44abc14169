import { MIB, readableAmount, type Resource } from '@snug/core/units';
import uPlot from 'uplot';
import type { Curve, PlottedSeries } from '../src/report/page-data.ts';

const CHART_HEIGHT = 250;
const RESOURCES = {
  cpu: { title: 'CPU (cores)', column: 1, unit: 1000 },
  memory: { title: 'Memory', column: 2, unit: MIB },
} as const;
const MEMORY_TICKS_MIB = Array.from({ length: 28 }, (_, power) => 2 ** (power - 4));

const element = (id: string): HTMLElement => document.querySelector(`#${id}`) as HTMLElement;
const colour = (name: string): string => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const plots = JSON.parse(element('plots').textContent) as PlottedSeries[];
const picker = element('series') as HTMLSelectElement;
let charts: uPlot[] = [];

/** Puts usage and requests on one time axis. A request lasts until the next one. */
function alignedData({ usage, requests }: PlottedSeries, column: 1 | 2): uPlot.AlignedData {
  const table = (curve: Curve): uPlot.AlignedData => [curve[0], curve[column]];
  const [seconds, used = [], ...steps] = uPlot.join(
    [usage, ...requests.map(({ curve }) => curve)].map(table),
  );
  const lasting = steps.map((values) => {
    let last: number | null = null;
    return Array.from(values, (value) => (last = value ?? last));
  });
  return [seconds, used, ...lasting];
}

function shadeWarmUp(chart: uPlot, untilSeconds: number): void {
  const { left, top, width, height } = chart.bbox;
  const right = Math.min(left + width, chart.valToPos(untilSeconds, 'x', true));
  chart.ctx.fillStyle = colour('warm-up');
  chart.ctx.fillRect(left, top, Math.max(0, right - left), height);
}

function drawChart(plot: PlottedSeries, resource: Resource): uPlot {
  const { title, column, unit } = RESOURCES[resource];
  const show = (value: number | null): string =>
    value == null ? '–' : readableAmount(resource, value * unit);
  const axis = {
    stroke: colour('muted'),
    grid: { stroke: colour('line'), width: 1 },
    ticks: { show: false },
  };
  const line = (label: string): uPlot.Series => ({
    label,
    stroke: colour(label),
    points: { show: false },
    value: (_, value) => show(value),
  });
  const options: uPlot.Options = {
    title,
    width: element('charts').clientWidth,
    height: CHART_HEIGHT,
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), 'Etc/UTC'),
    cursor: { sync: { key: 'series' } },
    scales: { y: { range: (_, __, most) => [0, most * 1.05 || 1] } },
    axes: [
      { ...axis, size: 32, space: 110, values: '{MMM} {D} {HH}:{mm}' },
      {
        ...axis,
        size: 64,
        incrs: resource === 'memory' ? MEMORY_TICKS_MIB : undefined,
        values: (_, ticks) => ticks.map((tick) => (tick === 0 ? '0' : show(tick))),
      },
    ],
    series: [
      { label: 'UTC', value: '{YYYY}-{MM}-{DD} {HH}:{mm}' },
      { ...line('usage'), width: 1, fill: colour('usage-fill') },
      ...plot.requests.map(({ strategy }) => ({
        ...line(strategy),
        width: 2,
        paths: uPlot.paths.stepped?.({ align: 1 }),
      })),
    ],
    hooks: { drawClear: [(chart) => shadeWarmUp(chart, plot.scoredFromSeconds)] },
  };
  return new uPlot(options, alignedData(plot, column), element('charts'));
}

function showSeries(): void {
  const plot = plots[picker.selectedIndex];
  const scores = document.querySelectorAll('template')[picker.selectedIndex];
  if (!plot || !scores) return;
  element('scores').replaceChildren(scores.content.cloneNode(true));
  for (const chart of charts) chart.destroy();
  charts = [drawChart(plot, 'cpu'), drawChart(plot, 'memory')];
  const thinned =
    plot.samplesPerPoint > 1
      ? ` Each point of usage is the highest of up to ${plot.samplesPerPoint} samples.`
      : '';
  element('chart-note').textContent =
    `Drag to zoom, double-click to reset. The shaded warm-up is not scored.${thinned}`;
}

picker.addEventListener('change', showSeries);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', showSeries);
addEventListener('resize', () => {
  for (const chart of charts) chart.setSize({ width: element('charts').clientWidth, height: CHART_HEIGHT });
});
showSeries();
