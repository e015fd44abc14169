// What the server sends and the page draws. Amounts are millicores and bytes.
import type { Amounts, Resource } from '@snug/core/units';
import type { Explanation } from '@snug/inspect/explanation';

export const FILTERS = ['all', 'wasteful', 'risk', 'blocked'] as const;
export type Filter = (typeof FILTERS)[number];

export const PAGE_SIZE = 50;

export type PerResource<Value> = Record<Resource, Value>;

export interface Figures {
  requested: PerResource<number>;
  recommended: PerResource<number>;
  monthlyCost: { requested: number; wasted: number };
}

export interface RowView extends Figures {
  namespace: string;
  vpa: string;
  target: string;
  mode: string;
  pods: number;
  confidence: string;
  risks: string[];
  /** The updater's last word, when it has spoken. */
  state?: { reason: string; message: string; isBlocked: boolean };
}

export interface OverviewView {
  currency: string;
  total: Figures;
  counts: Record<Filter, number>;
  namespaces: { name: string; wasted: number }[];
  blockers: { reason: string; meaning: string; workloads: number }[];
  /** How many rows the search and the filter leave, of which `rows` is one page. */
  matches: number;
  page: number;
  rows: RowView[];
}

export interface HealthView {
  cluster: string;
  parts: { name: string; isUp: boolean | null; detail: string }[];
  queues: { name: string; depth: number }[];
}

export const TRACKS = ['usage', 'request', 'target', 'lowerBound', 'upperBound'] as const;
export type Track = (typeof TRACKS)[number];

/** Columns of equal length. A value holds until the next time. */
export interface SeriesView extends PerResource<Record<Track, (number | null)[]>> {
  seconds: number[];
}

export interface TimelineEntry {
  id: string;
  timeMs: number;
  reason: string;
  message: string;
  count: number;
  isWarning: boolean;
}

export interface WorkloadView {
  currency: string;
  row: RowView;
  explanation: Explanation;
  series: { container: string; series: SeriesView }[];
  timeline: TimelineEntry[];
  /** Present when its pods are on kwok nodes, where usage can be set. */
  simulatedUsage?: Amounts;
}
