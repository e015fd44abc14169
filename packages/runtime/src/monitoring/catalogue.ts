import type { Registry } from 'prom-client';

export interface MetricInfo {
  name: string;
  type: string;
  labels: string[];
  help: string;
}

/** Every metric with its label names, which `/metrics` shows only once a series exists. */
export function listMetrics(registry: Registry): MetricInfo[] {
  return registry.getMetricsAsArray().map((metric) => {
    const { labelNames = [] } = metric as { labelNames?: string[] };
    return { name: metric.name, type: String(metric.type), labels: labelNames, help: metric.help };
  });
}
