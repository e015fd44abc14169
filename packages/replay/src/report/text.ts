import { readableDuration } from '@snug/core/units';
import { alignedLines, paint, printable } from '@snug/runtime/terminal';
import type { ReplayedSeries, ReplayOptions } from '../replay.ts';
import { SCORE_COLUMNS, SCORE_LEGEND, scoreRows, sourceRows } from './score-table.ts';

/** Up to this many series are each listed without being asked for. */
const MOST_LISTED = 10;

export function describeOptions({ mode, warmUpMs, strategies, lean }: ReplayOptions): string {
  const leaning = strategies.includes('adaptive') && lean !== 'balanced' ? `, leaning to ${lean}` : '';
  return `Mode ${mode}${leaning}, scored after a warm-up of ${readableDuration(warmUpMs)}.`;
}

export function textReport(
  series: readonly ReplayedSeries[],
  options: ReplayOptions,
  listsAll: boolean,
): string {
  const listed = listsAll || series.length <= MOST_LISTED ? series : [];
  const rows = [
    ...listed.flatMap(({ name, runs }) => scoreRows(name, runs)),
    ...(series.length > 1 ? sourceRows(series) : []),
  ];
  const groups = SCORE_COLUMNS.map(({ group }, index) =>
    group === SCORE_COLUMNS[index - 1]?.group ? '' : group,
  );
  const grid = [
    ['', '', ...groups].map((text) => text.toUpperCase()),
    ['series', 'strategy', ...SCORE_COLUMNS.map(({ heading }) => heading)].map((text) => text.toUpperCase()),
    ...rows.map(({ label, strategy, cells }) => [printable(label), strategy, ...cells]),
  ];
  const notes = [describeOptions(options), ...SCORE_LEGEND].map((line) => paint('dim', line));
  return [...alignedLines(grid, (column) => column >= 2), '', ...notes].join('\n');
}
