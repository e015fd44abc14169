import { selects, type LabelSelector, type StringMap } from '@snug/core/api';
import { SECOND_MS } from '@snug/core/units';
import { podNamePattern } from '@snug/kube/prometheus';
import type { PrometheusHistoryOptions } from '../options.ts';
import type { Subject } from '../tracking/subject.ts';

const PLAIN_SELECTOR = /^([\w:]*)\s*(?:\{([^{}]*)\})?\s*(\[\w+\])?$/;
// Any other needs quotes, which only Prometheus 3 knows.
const BARE_LABEL = /^[a-z_]\w*$/i;
// VictoriaMetrics refuses a query of more than 16 KiB.
const LONGEST_POD_PATTERN = 12_000;

/** Prometheus turns `app.kubernetes.io/name` into `app_kubernetes_io_name`. */
const sanitised = (key: string): string => key.replace(/\W/g, '_');

/** kube-state-metrics also turns `appName` into `app_name`. */
const folded = (key: string): string => sanitised(key).replaceAll('_', '').toLowerCase();

function withFoldedKeys(labels: StringMap = {}): StringMap {
  return Object.fromEntries(Object.entries(labels).map(([key, value]) => [folded(key), value]));
}

function foldedSelector({ matchLabels, matchExpressions }: LabelSelector): LabelSelector {
  return {
    matchLabels: withFoldedKeys(matchLabels),
    matchExpressions: matchExpressions?.map((requirement) => ({
      ...requirement,
      key: folded(requirement.key),
    })),
  };
}

export function ownPodPattern({ vpa }: Subject): string | undefined {
  return podNamePattern(vpa.spec.targetRef?.kind ?? '', vpa.spec.targetRef?.name ?? '');
}

/**
 * Tells whether a pod in Prometheus was the target's own. Owner references are gone with the pod, but a
 * built-in controller's pods are known by their names, which overlapping selectors do not confuse.
 * For other kinds there are the labels that Prometheus recorded.
 */
export function pastPodTest(subject: Subject): (pod: string, labelSets: readonly StringMap[]) => boolean {
  const pattern = ownPodPattern(subject);
  const ownName = pattern === undefined ? undefined : new RegExp(`^(?:${pattern})$`);
  const selector = subject.workload?.selector && foldedSelector(subject.workload.selector);
  return (pod, labelSets) => {
    if (subject.pods.has(pod)) return true;
    return ownName
      ? ownName.test(pod)
      : labelSets.some((labels) => selects(selector, withFoldedKeys(labels)));
  };
}

/** For the pods of these VPAs, or undefined where that would name too many, and the whole namespace is read. */
export function batchPodPattern(
  batch: readonly Subject[],
  labelsByPod: ReadonlyMap<string, StringMap[]> = new Map(),
): string | undefined {
  const presentOf = ({ pods }: Subject): string[] => [...pods.keys()];
  const custom = batch.filter((subject) => !ownPodPattern(subject));
  const tests = custom.map(pastPodTest);
  const past = [...labelsByPod].filter(([pod, labelSets]) => tests.some((isOwn) => isOwn(pod, labelSets)));
  const needed = [...custom.flatMap(presentOf), ...past.map(([pod]) => pod)];
  // A built-in controller may have adopted a pod of another name.
  const names = new Set([...needed, ...batch.flatMap(presentOf).slice(0, 200)]);
  const literals = [...names].map((name) => name.replace(/[^\w-]/g, '\\$&'));
  const pattern = [...batch.flatMap((subject) => ownPodPattern(subject) ?? []), ...literals].join('|');
  return custom.length > 0 && pattern.length > LONGEST_POD_PATTERN ? undefined : pattern;
}

/** For a series of each pod that the namespace has had. Only a plain selector can be narrowed to that namespace. */
export function podLabelsQuery(
  { podLabels, lengthMs, resolutionMs }: PrometheusHistoryOptions,
  namespace: string,
): string {
  const query = podLabels.query.trim();
  const [length, step] = [lengthMs, resolutionMs].map((ms) => `${Math.round(ms / SECOND_MS)}s`);
  const [isPlain, metric, matchers = '', range = `[${length}]`] = PLAIN_SELECTOR.exec(query) ?? [];
  const { namespaceLabel } = podLabels;
  const ofNamespace = BARE_LABEL.test(namespaceLabel)
    ? `${namespaceLabel}=${JSON.stringify(namespace)},`
    : '';
  if (isPlain) return `count_over_time(${metric}{${ofNamespace}${matchers}}${range})`;
  // A subquery misses pods that lived between two steps.
  return `count_over_time(${query.endsWith(']') ? query : `(${query})[${length}:${step}]`})`;
}

/** The labels of one series that stand for the pod's own. */
export function podLabelsOf(seriesLabels: StringMap, prefix: string): StringMap {
  const own = Object.entries(seriesLabels).filter(([key]) => key.startsWith(prefix));
  return Object.fromEntries(own.map(([key, value]) => [sanitised(key.slice(prefix.length)), value]));
}
