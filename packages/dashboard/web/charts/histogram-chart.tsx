import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { readableAmount, type Resource } from '@snug/core/units';
import type { HistogramView } from '@snug/inspect/explanation';
import { themeColour } from '../theme.ts';
import { RESOURCE_NAMES } from '../wording.ts';
import { axis, CHART_FONT, Plot, type PlotOptions } from './plot.tsx';

interface Props {
  resource: Resource;
  histogram: HistogramView;
}

const LABEL_GAP_PIXELS = 4;

/** Buckets widen as they go up, so each gets one slot: bucket n spans n to n + 1. */
export function HistogramChart({ resource, histogram }: Props): JSX.Element {
  const latest = useRef(histogram);
  latest.current = histogram;
  const marks = histogram.percentiles.map(
    ({ percentile, amount }) => `${nameOf(percentile)} ${readableAmount(resource, amount)}`,
  );
  return (
    <Plot
      description={`${RESOURCE_NAMES[resource]} histogram: ${marks.join(', ')}`}
      data={[histogram.buckets.map((_, slot) => slot + 0.5), histogram.buckets.map(({ share }) => share)]}
      options={() => options(resource, () => latest.current)}
    />
  );
}

function options(resource: Resource, current: () => HistogramView): PlotOptions {
  const colours = { line: themeColour('accent'), text: themeColour('text') };
  const edgeAt = (slot: number): string => {
    const { buckets } = current();
    const amount = buckets[slot]?.from ?? buckets[slot - 1]?.to;
    return amount === undefined ? '' : readableAmount(resource, amount);
  };
  return {
    height: 116,
    padding: [18, 20, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: {
        time: false,
        range: () => [0, current().buckets.length],
      },
      y: { range: (_, __, highest) => [0, highest] },
    },
    series: [
      {},
      {
        fill: themeColour('usage'),
        width: 0,
        points: { show: false },
        paths: uPlot.paths.bars?.({ size: [0.8, 24], radius: 0.15 }),
      },
    ],
    axes: [
      axis({
        size: 26,
        space: 60,
        incrs: [1, 2, 5, 10, 20, 50],
        grid: { show: false },
        values: (_, slots) => slots.map(edgeAt),
      }),
      axis({
        size: 52,
        space: 24,
        values: (_, shares) => shares.map((share) => `${Math.round(100 * share)}%`),
      }),
    ],
    hooks: { draw: [(plot) => drawPercentiles(plot, current(), colours)] },
  };
}

function drawPercentiles(
  plot: uPlot,
  histogram: HistogramView,
  colours: { line: string; text: string },
): void {
  const { ctx: canvas, bbox } = plot;
  const scale = devicePixelRatio;
  const labels: { x: number; text: string }[] = [];
  canvas.save();
  canvas.font = CHART_FONT.replace(/^\d+/, (size) => `${Number(size) * scale}`);
  canvas.fillStyle = colours.line;
  for (const { percentile, amount } of histogram.percentiles) {
    const x = plot.valToPos(histogram.buckets.findIndex(({ to }) => to >= amount) + 1, 'x', true);
    canvas.fillRect(x - scale, bbox.top - 2 * scale, 1.5 * scale, bbox.height + 2 * scale);
    // Labels that would collide become one.
    const previous = labels.at(-1);
    const width = canvas.measureText(previous?.text ?? '').width + LABEL_GAP_PIXELS * scale;
    if (previous && x - previous.x < width) previous.text += ` ${nameOf(percentile)}`;
    else labels.push({ x, text: nameOf(percentile) });
  }
  canvas.fillStyle = colours.text;
  canvas.textAlign = 'left';
  canvas.textBaseline = 'bottom';
  for (const { x, text } of labels) {
    const start = Math.min(x - 10 * scale, canvas.canvas.width - canvas.measureText(text).width);
    canvas.fillText(text, start, bbox.top - LABEL_GAP_PIXELS * scale);
  }
  canvas.restore();
}

function nameOf(percentile: number): string {
  return `p${Number((100 * percentile).toFixed(2))}`;
}
