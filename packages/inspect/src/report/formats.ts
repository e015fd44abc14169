import { stringify } from 'csv-stringify/sync';
import { paint, printable, tableLines, type Column } from '@snug/runtime/terminal';
import { namespaceColumns, summaryLines, workloadColumns } from './columns.ts';
import type { Report } from './report.ts';
import type { WorkloadRow } from './row.ts';

export function asTable(report: Report): string {
  const [headline = '', ...notes] = summaryLines(report);
  const sections = [
    terminalTable(workloadColumns(report), report.workloads),
    ...(report.namespaces.length > 1 ? [terminalTable(namespaceColumns(report), report.namespaces)] : []),
    [paint('bold', headline), ...notes],
  ];
  return `${sections.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

export function asMarkdown(report: Report): string {
  const sections = [
    summaryLines(report).map((line) => `- ${line}`),
    markdownTable(workloadColumns(report), report.workloads),
    ...(report.namespaces.length > 1 ? [markdownTable(namespaceColumns(report), report.namespaces)] : []),
  ];
  return `${sections.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

const CSV_FIELDS: Record<string, (row: WorkloadRow) => string | number> = {
  namespace: (row) => row.namespace,
  kind: (row) => row.kind,
  name: (row) => row.name,
  vpa: (row) => row.vpa ?? '',
  mode: (row) => row.mode ?? '',
  pods: (row) => row.pods,
  cpu_requested_millicores: (row) => row.requested.cpu,
  cpu_recommended_millicores: (row) => row.recommended.cpu,
  cpu_wasted_millicores: (row) => row.wasted.cpu,
  memory_requested_bytes: (row) => row.requested.memory,
  memory_recommended_bytes: (row) => row.recommended.memory,
  memory_wasted_bytes: (row) => row.wasted.memory,
  monthly_cost_requested: (row) => row.monthlyCost.requested,
  monthly_cost_recommended: (row) => row.monthlyCost.recommended,
  monthly_cost_wasted: (row) => row.monthlyCost.wasted,
  confidence: (row) => row.confidence,
  starved: (row) => row.starved.join(' '),
  unrequested: (row) => row.unrequested.join(' '),
  oom_killed: (row) => `${row.oomKilled}`,
};

export function asCsv({ workloads, prices }: Report): string {
  // A spreadsheet that splits on semicolons ignores our quotes, and would run what follows one.
  const inert = (value: string | number): string | number =>
    typeof value === 'string' ? printable(value).replaceAll(';', ' ').trim() : value;
  const records = workloads.map((row) => [
    ...Object.values(CSV_FIELDS).map((field) => inert(field(row))),
    prices.currency,
  ]);
  return stringify([[...Object.keys(CSV_FIELDS), 'currency'], ...records], { escape_formulas: true });
}

function terminalTable<Row>(columns: Column<Row>[], rows: Row[]): string[] {
  const shown = columns.map((column) => ({
    ...column,
    heading: column.heading.toUpperCase(),
    cell: (row: Row) => {
      const text = printable(column.cell(row));
      return column.heading === 'Risk' ? paint('red', text) : text;
    },
  }));
  return tableLines(shown, rows);
}

function markdownTable<Row>(columns: Column<Row>[], rows: Row[]): string[] {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  const literal = (text: string): string => printable(text).replace(/[\\`*_[\]<>|&~!#@$:]/g, '\\$&');
  return [
    line(columns.map(({ heading }) => heading)),
    line(columns.map(({ alignRight }) => (alignRight ? '---:' : '---'))),
    ...rows.map((row) => line(columns.map(({ cell }) => literal(cell(row))))),
  ];
}
