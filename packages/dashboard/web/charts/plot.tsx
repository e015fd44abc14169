import type { JSX } from 'preact';
import { useContext, useEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { ThemeContext, themeColour } from '../theme.ts';

export type PlotOptions = Omit<uPlot.Options, 'width'>;

interface Props {
  /** For those who cannot see the chart. */
  description: string;
  data: uPlot.AlignedData;
  /** Called again when the theme changes. */
  options: () => PlotOptions;
}

export const CHART_FONT = '11px Inter, system-ui, sans-serif';

export function Plot({ description, data, options }: Props): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const theme = useContext(ThemeContext);
  useEffect(() => {
    const element = frame.current;
    if (!element) return undefined;
    const chart = new uPlot({ ...options(), width: element.clientWidth }, data, element);
    const resizes = new ResizeObserver(() =>
      chart.setSize({ width: element.clientWidth, height: chart.height }),
    );
    resizes.observe(element);
    plot.current = chart;
    return () => {
      resizes.disconnect();
      chart.destroy();
    };
  }, [theme]);
  useEffect(() => plot.current?.setData(data), [data]);
  return <div ref={frame} class="plot" role="img" aria-label={description} />;
}

export function axis(overrides: uPlot.Axis): uPlot.Axis {
  return {
    font: CHART_FONT,
    stroke: themeColour('muted'),
    grid: { stroke: themeColour('grid'), width: 1 },
    ticks: { show: false },
    ...overrides,
  };
}
