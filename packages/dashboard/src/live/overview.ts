import { REASONS, type ReasonTable } from '@snug/core/reasons';
import { wastedShare, type Report, type WorkloadRow } from '@snug/inspect/report';
import { FILTERS, PAGE_SIZE, type Filter, type OverviewView, type RowView } from '../views.ts';

const MOST_NAMESPACES = 8;
const WASTEFUL_SHARE = 0.25;

const PASSES: Record<Filter, (row: RowView) => boolean> = {
  all: () => true,
  wasteful: (row) => wastedShare(row) > WASTEFUL_SHARE,
  risk: (row) => row.risks.length > 0,
  blocked: (row) => row.state?.isBlocked === true,
};

/** The page gets one page of rows, so its work does not grow with the cluster. */
export function overviewOf(
  { workloads, namespaces, total, prices }: Report,
  viewOf: (row: WorkloadRow) => RowView | undefined,
  query: URLSearchParams,
): OverviewView {
  const rows = workloads.flatMap((row) => viewOf(row) ?? []);
  const filter = FILTERS.find((known) => known === query.get('filter')) ?? 'all';
  const words = (query.get('search') ?? '').toLowerCase().split(/\s+/).filter(Boolean);
  const matches = rows.filter((row) => PASSES[filter](row) && words.every((word) => mentions(row, word)));
  const lastPage = Math.ceil(matches.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(lastPage, Math.trunc(Number(query.get('page'))) || 1));
  const counts = FILTERS.map((each) => [each, rows.filter(PASSES[each]).length]);
  return {
    currency: prices.currency,
    total,
    counts: Object.fromEntries(counts) as OverviewView['counts'],
    namespaces: namespaces
      .filter(({ monthlyCost }) => monthlyCost.wasted > 0)
      .slice(0, MOST_NAMESPACES)
      .map(({ namespace, monthlyCost }) => ({ name: namespace, wasted: monthlyCost.wasted })),
    blockers: blockersOf(rows),
    matches: matches.length,
    page,
    rows: matches.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE),
  };
}

/** A word with a slash is the start of `namespace/name`; any other may stand anywhere. */
function mentions({ namespace, vpa, target, mode, state }: RowView, word: string): boolean {
  const text = `${namespace}/${vpa} ${target} ${mode} ${state?.reason ?? ''}`.toLowerCase();
  return word.includes('/') ? ` ${text}`.includes(` ${word}`) : text.includes(word);
}

function blockersOf(rows: readonly RowView[]): OverviewView['blockers'] {
  const counts = new Map<string, number>();
  for (const { state } of rows) {
    if (state?.isBlocked) counts.set(state.reason, (counts.get(state.reason) ?? 0) + 1);
  }
  return [...counts]
    .map(([reason, workloads]) => ({
      reason,
      workloads,
      meaning: (REASONS as ReasonTable)[reason]?.meaning ?? '',
    }))
    .sort((a, b) => b.workloads - a.workloads);
}
