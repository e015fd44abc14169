import { percent, printTable } from '../support/output.ts';
import { total } from '../support/window.ts';
import type { Result } from './steps.ts';

const MEASURES: Record<string, (result: Result) => number | undefined> = {
  'Start until every VPA has a recommendation (s)': ({ allRecommendedMs }) => allRecommendedMs / 1000,
  'VPA and checkpoint writes a minute': ({ window }) => window.writesPerMinute,
  'Writes that still wait at the end of that window': ({ window }) => window.writesWaiting,
  'Writes a minute, later': ({ settled }) => settled?.writesPerMinute,
  'Writes that still wait then': ({ settled }) => settled?.writesWaiting,
  'CPU (s a minute)': ({ window }) => total(window.cpuSecondsPerMinute),
  'Resident memory (MiB)': ({ window }) => total(window.residentMiB),
  'Resident memory, later (MiB)': ({ settled }) => settled && total(settled.residentMiB),
  'Admission on one connection, p50 (ms)': ({ reviewInSeries }) => reviewInSeries.p50Ms,
  'Admission on one connection, p99 (ms)': ({ reviewInSeries }) => reviewInSeries.p99Ms,
  'The same, warm, over a minute (ms)': ({ reviewInSeriesWarm }) => reviewInSeriesWarm.p99Ms,
  'Admission at 1,000 a second, p99 (ms)': ({ reviewAt1000 }) => reviewAt1000.p99Ms,
  'One VPA switched, until its first eviction (s)': ({ firstEvictionMs }) => firstEvictionMs / 1000,
  'All switched, until every pod is replaced (s)': ({ allReplacedMs }) =>
    allReplacedMs && allReplacedMs / 1000,
  'Evictions until then': ({ evictions }) => evictions,
  'Those that left a workload without a Ready pod': ({ outages }) => outages,
  'Afterwards, in Recreate: writes a minute': ({ afterwards }) => afterwards?.writesPerMinute,
  'Afterwards: CPU (s a minute)': ({ afterwards }) => afterwards && total(afterwards.cpuSecondsPerMinute),
  'Afterwards: resident memory (MiB)': ({ afterwards }) => afterwards && total(afterwards.residentMiB),
  'Afterwards: evictions': ({ evictionsAfterwards }) => evictionsAfterwards,
};

const STOLEN = {
  'during reviews': 'stolenDuringReviews',
  'during evictions': 'stolenDuringEvictions',
} as const;

function shown(value: number | undefined): string {
  if (value === undefined) return '';
  return value >= 100 || Number.isInteger(value) ? value.toFixed(0) : value.toPrecision(2);
}

export function printResults(snug: Result, peer: Result | undefined): void {
  const rows = Object.entries(MEASURES).flatMap(([name, read]) => {
    const [ours, theirs] = [read(snug), peer && read(peer)];
    if (ours === undefined) return [];
    return [[name, shown(ours), ...(peer ? [shown(theirs), shown(theirs ? ours / theirs : undefined)] : [])]];
  });
  for (const [name, key] of Object.entries(STOLEN)) {
    const shares = [snug, ...(peer ? [peer] : [])].map((result) => percent(result[key]));
    rows.push([`CPU time taken by the host, ${name}`, ...shares, ...(peer ? [''] : [])]);
  }
  printTable(['Measure', 'Snug', ...(peer ? ['Upstream', 'Ratio'] : [])], rows);
}
