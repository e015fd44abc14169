import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { Child, eventually, freePort, repositoryPath, tool } from '../../support/index.ts';

const read = (name: string) => parse(readFileSync(repositoryPath('deploy/monitoring', name), 'utf8'));

const ALERT_GROUPS: any[] = read('alerts.yaml').spec.groups;
export const ALERTS: any[] = ALERT_GROUPS.flatMap(({ rules }) => rules);
export const DASHBOARD_QUERIES: string[] = read('dashboard.json').panels.flatMap(({ targets }: any) =>
  targets.map(({ expr }: any) => expr.replaceAll('$__rate_interval', '1m')),
);

export function metricsIn(query: string): string[] {
  return query.match(/\b(?:vpa|snug|process)_\w+/g) ?? [];
}

/** Also those that have no series yet. */
export function metricsDeclaredIn(exposition: string): string[] {
  return [...exposition.matchAll(/^# TYPE (\w+) (\w+)$/gm)].flatMap(([, name, type]) =>
    type === 'histogram' ? ['bucket', 'sum', 'count'].map((part) => `${name}_${part}`) : [name!],
  );
}

export interface Prometheus {
  child: Child;
  api(path: string, query?: Record<string, string>): Promise<any>;
}

/** A real Prometheus with the shipped rules, which scrapes these loopback ports every second. */
export async function startPrometheus(
  folder: string,
  portsByJob: Record<string, number>,
): Promise<Prometheus> {
  const [rulesFile, configFile] = [join(folder, 'rules.json'), join(folder, 'prometheus.json')];
  const scrape_configs = Object.entries(portsByJob).map(([job_name, port]) => ({
    job_name,
    static_configs: [{ targets: [`127.0.0.1:${port}`] }],
  }));
  const global = { scrape_interval: '1s', evaluation_interval: '1s' };
  writeFileSync(rulesFile, JSON.stringify({ groups: ALERT_GROUPS }));
  writeFileSync(configFile, JSON.stringify({ global, rule_files: [rulesFile], scrape_configs }));

  const address = `127.0.0.1:${await freePort()}`;
  const flags = [`--config.file=${configFile}`, `--web.listen-address=${address}`];
  const lines: string[] = [];
  const child = new Child(await tool('prometheus'), flags, {
    cwd: folder,
    onLine: (line) => lines.push(line),
  });
  const api = async (path: string, query?: Record<string, string>) => {
    assert.ok(child.running, lines.join('\n'));
    const answer: any = await (
      await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(query)}`)
    ).json();
    assert.equal(answer.status, 'success', `${query?.query}: ${answer.error}`);
    return answer.data;
  };
  await eventually(() => api('rules'));
  return { child, api };
}
