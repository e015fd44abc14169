import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { RESOURCES } from '@snug/core/units';
import { FILTERS, PAGE_SIZE, type Filter, type OverviewView, type RowView } from '../../src/views.ts';
import { Change, FitBar, StateChips } from '../parts.tsx';
import { overviewLink } from '../route.ts';
import { money } from '../wording.ts';

interface Props {
  view: OverviewView;
  query: URLSearchParams;
}

const FILTER_NAMES: Record<Filter, string> = {
  all: 'All',
  wasteful: 'Wasteful',
  risk: 'At risk',
  blocked: 'Blocked',
};

export function WorkloadTable({ view, query }: Props): JSX.Element {
  const chosen = query.get('filter') ?? 'all';
  return (
    <section class="card flush" aria-label="Workloads">
      <header>
        <nav class="segments" aria-label="Filter">
          {FILTERS.map((filter) => (
            <a key={filter} href={overviewLink(query, { filter })} aria-current={filter === chosen}>
              {FILTER_NAMES[filter]} <span class="muted">{view.counts[filter].toLocaleString()}</span>
            </a>
          ))}
        </nav>
        <Search query={query} />
      </header>
      <div class="scroller">
        <table>
          <thead>
            <tr>
              <th>Workload</th>
              <th>CPU</th>
              <th>Memory</th>
              <th class="number">Waste a month</th>
              <th>Confidence</th>
              <th>State</th>
            </tr>
          </thead>
          <tbody>
            {view.rows.map((row) => (
              <Row key={`${row.namespace}/${row.vpa}`} row={row} currency={view.currency} />
            ))}
          </tbody>
        </table>
      </div>
      <Pager view={view} query={query} />
    </section>
  );
}

function Row({ row, currency }: { row: RowView; currency: string }): JSX.Element {
  return (
    <tr>
      <td>
        <a href={`#/${row.namespace}/${row.vpa}`}>
          <span class="muted">{row.namespace}/</span>
          {row.vpa}
        </a>
        <small>
          {row.mode} · {row.pods} {row.pods === 1 ? 'pod' : 'pods'}
        </small>
      </td>
      {RESOURCES.map((resource) => (
        <td key={resource}>
          <Change resource={resource} from={row.requested[resource]} to={row.recommended[resource]} />
          <FitBar requested={row.requested[resource]} needed={row.recommended[resource]} />
        </td>
      ))}
      <td class="number">{money(row.monthlyCost.wasted, currency)}</td>
      <td class="muted">{row.confidence}</td>
      <td>
        <StateChips row={row} />
      </td>
    </tr>
  );
}

function Search({ query }: { query: URLSearchParams }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const search = query.get('search') ?? '';
  useEffect(() => {
    // The address trails the keys, so it must not overwrite what is being typed.
    if (input.current && input.current !== document.activeElement) input.current.value = search;
  }, [search]);
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent): void => {
      if (event.key !== '/' || event.target === input.current) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener('keydown', focusOnSlash);
    return () => removeEventListener('keydown', focusOnSlash);
  }, []);
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search workloads"
      placeholder="Search (press /)"
      maxLength={200}
      onInput={({ currentTarget }) => location.replace(overviewLink(query, { search: currentTarget.value }))}
    />
  );
}

function Pager({ view: { page, matches, rows }, query }: Props): JSX.Element {
  const skipped = (page - 1) * PAGE_SIZE;
  const shown = skipped + rows.length;
  return (
    <footer>
      <span class="muted" role="status">
        {matches === 0
          ? 'No workload matches.'
          : `${skipped + 1}–${shown} of ${matches.toLocaleString()}, largest waste first`}
      </span>
      {page > 1 && <a href={overviewLink(query, { page: `${page - 1}` })}>Previous</a>}
      {shown < matches && <a href={overviewLink(query, { page: `${page + 1}` })}>Next</a>}
    </footer>
  );
}
