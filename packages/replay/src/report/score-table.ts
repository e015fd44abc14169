import { readableAmount } from '@snug/core/units';
import type { Scores } from '../loop/scores.ts';
import { summariseSources, type ReplayedSeries } from '../replay.ts';

/** The same cells go to the terminal and to the page. */
export interface ScoreRow {
  /** Set on the first row of a source or series. */
  label: string;
  strategy: string;
  cells: string[];
}

const percent = (share: number): string => `${(share * 100).toFixed(2)}%`;

export const SCORE_COLUMNS: {
  key: keyof Scores;
  group: string;
  heading: string;
  show(value: number): string;
}[] = [
  { key: 'cpu_slack', group: 'CPU', heading: 'slack', show: (share) => share.toFixed(3) },
  { key: 'cpu_shortfall', group: 'CPU', heading: 'shortfall', show: percent },
  { key: 'cpu_unmet', group: 'CPU', heading: 'unmet', show: percent },
  {
    key: 'cpu_reserved_cores',
    group: 'CPU',
    heading: 'reserved',
    show: (cores) => readableAmount('cpu', cores * 1000),
  },
  { key: 'memory_slack', group: 'Memory', heading: 'slack', show: (share) => share.toFixed(3) },
  { key: 'memory_overrun_days', group: 'Memory', heading: 'overrun days', show: percent },
  {
    key: 'memory_reserved_bytes',
    group: 'Memory',
    heading: 'reserved',
    show: (bytes) => readableAmount('memory', bytes),
  },
  { key: 'changes_per_day', group: 'Per day', heading: 'changes', show: (rate) => rate.toFixed(2) },
  { key: 'evictions_per_day', group: 'Per day', heading: 'evictions', show: (rate) => rate.toFixed(2) },
];

export const SCORE_LEGEND = [
  'Slack: the share of the request left unused. Shortfall: samples above the request.',
  'Unmet: CPU demand above the request. Overrun days: days with memory above the request.',
  'Reserved: the mean request, summed over the series. The rest are means over the series.',
];

/** A row for each strategy, and for two strategies a third with the second's change from the first. */
export function scoreRows(label: string, runs: readonly { strategy: string; scores?: Scores }[]): ScoreRow[] {
  const rows = runs.map(({ strategy, scores }, index) => ({
    label: index === 0 ? label : '',
    strategy,
    cells: SCORE_COLUMNS.map((column) => (scores ? column.show(scores[column.key]) : '-')),
  }));
  const [before, after] = runs.map(({ scores }) => scores);
  if (!before || !after) return rows;
  const cells = SCORE_COLUMNS.map(({ key }) => relativeChange(before[key], after[key]));
  return [...rows, { label: '', strategy: 'difference', cells }];
}

export function sourceRows(series: readonly ReplayedSeries[]): ScoreRow[] {
  const summaries = summariseSources(series);
  return [...new Set(summaries.map(({ source }) => source))].flatMap((source) => {
    const own = summaries.filter((summary) => summary.source === source);
    return scoreRows(`${source} (${own[0]?.seriesCount} series)`, own);
  });
}

function relativeChange(before: number, after: number): string {
  if (before === after) return '0%';
  if (before === 0) return 'from 0';
  const change = Math.round((after / before - 1) * 100);
  if (change >= 200) return `x${(after / before).toFixed(1)}`;
  return `${change > 0 ? '+' : ''}${change}%`;
}
