import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { MINUTE_MS } from '@snug/core/units';
import { listen } from '@snug/runtime';
import {
  serveApiGroup,
  Child,
  eventually,
  looseCrd,
  SCALE,
  tool,
  type Namespace,
  type TestCluster,
} from '../../support/index.ts';

const LOOPBACK = { host: '127.0.0.1', port: 0 };

/** Registers an adapter for external metrics. `valuesOf` gives a metric's items, or for an error its code or nothing. */
export function startAdapter(
  cluster: TestCluster,
  valuesOf: (namespace: string, metric: string, selector: string | null) => object[] | number | undefined,
) {
  return serveApiGroup(cluster, 'external.metrics.k8s.io', ({ pathname, searchParams }) => {
    const [, namespace, metric] = /\/namespaces\/([^/]+)\/([^/]+)$/.exec(pathname) ?? [];
    const items = namespace && valuesOf(namespace, metric!, searchParams.get('labelSelector'));
    if (typeof items === 'number') return { code: items, body: {} };
    return { code: items ? 200 : namespace ? 500 : 404, body: { items } };
  });
}

/** A real Prometheus on this port, which scrapes `exposition`. Its samples may be dated up to an hour back. */
export async function startPrometheus(folder: string, port: number, exposition: string, moreConfig = {}) {
  const exporter = createServer((_, response) =>
    response.setHeader('content-type', 'text/plain; version=0.0.4').end(exposition),
  );
  const targets = [`127.0.0.1:${await listen(exporter, LOOPBACK, 'the exporter')}`];
  const scrape = {
    job_name: 'kubernetes-cadvisor',
    scrape_interval: '2s',
    honor_labels: true,
    static_configs: [{ targets }],
  };
  const config = join(folder, 'prometheus.yml');
  writeFileSync(config, JSON.stringify({ scrape_configs: [scrape], ...moreConfig }));
  const flags = [
    `--config.file=${config}`,
    `--storage.tsdb.path=${join(folder, 'tsdb')}`,
    `--web.listen-address=127.0.0.1:${port}`,
  ];
  const program = await tool('prometheus');
  let child = new Child(program, flags);
  return {
    /** Waits until it holds this many series of memory, ended ones included. */
    untilScraped: (seriesCount: number) =>
      eventually(async () => {
        const answer = await fetch(
          `http://127.0.0.1:${port}/api/v1/query?query=container_memory_working_set_bytes[1h]`,
        );
        assert.equal((await answer.json()).data.result.length, seriesCount);
      }),
    stop: () => child.stop(),
    restart: (...moreFlags: string[]) => (child = new Child(program, [...flags, ...moreFlags])),
    close: () => child.kill().then(() => exporter.close()),
  };
}

/** An object of a custom kind whose `scale` gives this selector. Gives the reference to it. */
export async function createRollout(cluster: TestCluster, ns: Namespace, name: string, selector: string) {
  const scale = { ...SCALE, labelSelectorPath: '.status.selector' };
  const crd = looseCrd('example.com', 'v1', 'Rollout', { scale });
  await cluster.api.get(crd.kind, crd.metadata.name).catch(() => cluster.api.create(crd));
  const type = { apiVersion: 'example.com/v1', kind: 'Rollout' };
  await eventually(() =>
    ns.create({ ...type, metadata: { name }, spec: { replicas: 0 }, status: { replicas: 0, selector } }),
  );
  return { ...type, name };
}

/** Forty minutes of cAdvisor's series for one container, under upstream's default labels. */
export function cadvisorLines(
  namespace: string,
  pod: string,
  cores: number,
  bytesAt: (minute: number) => number,
) {
  const labels = `{namespace="${namespace}",pod_name="${pod}",name="app"}`;
  const nowMs = Date.now();
  const series = (name: string, valueAt: (minute: number) => number) =>
    Array.from(
      { length: 41 },
      (_, minute) => `${name}${labels} ${valueAt(minute)} ${nowMs - (40 - minute) * MINUTE_MS}\n`,
    );
  return [
    ...series('container_cpu_usage_seconds_total', (minute) => cores * 60 * minute),
    ...series('container_memory_working_set_bytes', bytesAt),
  ].join('');
}
