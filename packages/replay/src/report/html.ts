import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageRoot } from '@snug/runtime';
import type { ReplayedSeries, ReplayOptions } from '../replay.ts';
import type { Problems } from './json.ts';
import type { PlottedSeries } from './page-data.ts';
import { SCORE_COLUMNS, SCORE_LEGEND, scoreRows, sourceRows, type ScoreRow } from './score-table.ts';
import { describeOptions } from './text.ts';

const escaped = (text: string): string => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** One page with its script, style and data inside. Its policy lets it load nothing else. */
export async function htmlReport(
  series: readonly ReplayedSeries[],
  plots: readonly PlottedSeries[],
  options: ReplayOptions,
  { warnings, errors }: Problems,
): Promise<string> {
  const asset = (name: string): Promise<string> => readFile(join(packageRoot(), 'dist/replay', name), 'utf8');
  const [script, style] = await Promise.all([asset('page.js'), asset('page.css')]);
  const scriptHash = createHash('sha256').update(script).digest('base64');
  const choices = plots.map(({ title }) => `<option>${escaped(title)}</option>`);
  const tables = series.map(({ runs }) => `<template>${table(scoreRows('', runs))}</template>`);
  const problems = [...errors, ...warnings].map((text) => `<li>${escaped(text)}</li>`);
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'">
<title>Snug replay</title>
<style>${style}</style>
<main>
<h1>Snug replay</h1>
<p class="note">${escaped(describeOptions(options))}</p>
${series.length > 1 ? `<section><h2>By source</h2>${table(sourceRows(series))}</section>` : ''}
<section>
<header><h2><label for="series">Series</label></h2><select id="series">${choices.join('')}</select></header>
<div id="scores"></div>
<noscript>The charts and the scores of each series need JavaScript.</noscript>
<div id="charts"></div>
<p class="note" id="chart-note"></p>
</section>
${problems.length > 0 ? `<section><h2>Errors and warnings</h2><ul>${problems.join('')}</ul></section>` : ''}
<p class="note">${SCORE_LEGEND.join(' ')}</p>
</main>
${tables.join('\n')}
<script type="application/json" id="plots">${JSON.stringify(plots).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</html>
`;
}

function table(rows: readonly ScoreRow[]): string {
  const groups = [...new Set(SCORE_COLUMNS.map(({ group }) => group))].map((name) => {
    return `<th colspan="${SCORE_COLUMNS.filter(({ group }) => group === name).length}">${name}</th>`;
  });
  const headings = SCORE_COLUMNS.map(({ heading }) => `<th>${heading}</th>`);
  const body = rows.map(({ label, strategy, cells }) => {
    // For every score, less is better.
    const toneOf = (cell: string): string => (/^-\d/.test(cell) ? 'less' : /^[+xf]/.test(cell) ? 'more' : '');
    const figures = cells.map((cell) => `<td class="${toneOf(cell)}">${cell}</td>`);
    return `<tr class="${strategy}"><th>${escaped(label)}</th><th>${strategy}</th>${figures.join('')}</tr>`;
  });
  return `<div class="scroll"><table><thead><tr class="groups"><td colspan="2"></td>${groups.join('')}</tr>
<tr><td colspan="2"></td>${headings.join('')}</tr></thead><tbody>${body.join('')}</tbody></table></div>`;
}
