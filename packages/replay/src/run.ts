import { writeFile } from 'node:fs/promises';
import { print, printable } from '@snug/runtime/terminal';
import type { Input } from './inputs.ts';
import { coverageWarnings } from './loop/coverage.ts';
import { replayTrace, type ReplayedSeries, type ReplayOptions } from './replay.ts';
import { htmlReport } from './report/html.ts';
import { jsonReport, type Problems } from './report/json.ts';
import type { PlottedSeries } from './report/page-data.ts';
import { plotSeries } from './report/plot.ts';
import { textReport } from './report/text.ts';
import { TraceError, type Trace } from './trace/index.ts';

export interface Output {
  json: boolean;
  htmlPath: string | undefined;
  listsEachSeries: boolean;
}

/** Replays and reports. An unreadable input does not stop the others, and makes the result false. */
export async function runReplay(input: Input, options: ReplayOptions, output: Output): Promise<boolean> {
  const series: ReplayedSeries[] = [];
  const plots: PlottedSeries[] = [];
  const problems: Problems = { warnings: [...(input.warnings ?? [])], errors: [] };
  const { warmUpMs } = options;
  const labelOf = ({ name, source }: Pick<Trace, 'name' | 'source'>): string =>
    input.sharedNames?.has(name) ? `${source}/${name}` : name;
  for await (const trace of input.traces) {
    if (trace instanceof TraceError) {
      problems.errors.push(trace.message);
      continue;
    }
    const replayed = replayTrace(trace, options);
    series.push(replayed);
    if (output.htmlPath)
      plots.push(plotSeries(trace.samples, replayed, { seriesCount: input.count, warmUpMs }));
    const warnings = [...trace.warnings, ...coverageWarnings(trace.samples, warmUpMs)];
    problems.warnings.push(...warnings.map((warning) => `${labelOf(trace)}: ${warning}`));
  }

  const labelled = series.map((each) => ({ ...each, name: labelOf(each) }));
  if (output.json) print(`${jsonReport(series, options, problems)}\n`);
  else if (series.length > 0) print(`${textReport(labelled, options, output.listsEachSeries)}\n`);
  for (const warning of problems.warnings) console.error(`Warning: ${printable(warning)}`);
  for (const error of problems.errors) console.error(printable(error));
  if (output.htmlPath && series.length > 0) {
    await writeFile(output.htmlPath, await htmlReport(series, plots, options, problems)).catch(
      (cause: unknown) => {
        throw new Error('Cannot write the page for --html', { cause });
      },
    );
    console.error(`Wrote ${output.htmlPath}`);
  }
  return problems.errors.length === 0;
}
