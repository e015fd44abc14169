import type { MetricInfo } from '@snug/runtime/monitoring';
import type { Role, TestCluster } from '../../test/support/index.ts';
import { code, page, prose, table } from './markdown.ts';

const ROLES: [Role, string[]][] = [
  ['recommender', []],
  ['updater', []],
  ['admission', []],
  ['nodes', ['--cloud-provider=kwok']],
];

function metricTable(metrics: MetricInfo[]): string {
  const rows = metrics.map(({ name, type, labels, help }) => [
    code(name),
    type,
    labels.map(code).join(', '),
    prose(help),
  ]);
  return table(['Name', 'Type', 'Labels', 'Meaning'], rows);
}

/** Asks the running processes, so that the page lists what they really serve. */
export async function metricsPage(cluster: TestCluster): Promise<string> {
  const served = await Promise.all(
    ROLES.map(async ([role, flags]) => {
      const process = await cluster.start(role, ['--v=5', ...flags]);
      const { input } = await process.waitForLine(/"msg":"Metrics served"/);
      const { metrics } = JSON.parse(input) as { metrics: MetricInfo[] };
      return {
        role,
        metrics: metrics
          .filter(({ name }) => /^(vpa|snug)_/.test(name))
          .sort((a, b) => a.name.localeCompare(b.name, 'en')),
      };
    }),
  );
  const isShared = ({ name }: MetricInfo): boolean =>
    served.every(({ metrics }) => metrics.some((metric) => metric.name === name));
  return page(
    'Metrics',
    "Each process serves `/metrics` on its `--address`. Names that start with `vpa_` are upstream's. The usual `process_*` and `nodejs_*` series are there too.",
    '## Every process',
    metricTable(served[0]?.metrics.filter(isShared) ?? []),
    ...served.flatMap(({ role, metrics }) => [
      `## snug ${role}`,
      metricTable(metrics.filter((metric) => !isShared(metric))),
    ]),
  );
}
