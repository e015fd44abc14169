import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { OverviewView } from '../../src/views.ts';
import { Card, Problem, Prose } from '../parts.tsx';
import { overviewLink } from '../route.ts';
import { usePolled } from '../server.ts';
import { money } from '../wording.ts';
import { Headlines } from './headlines.tsx';
import { WorkloadTable } from './workload-table.tsx';

const NO_QUERY = new URLSearchParams();

export function Overview({ query }: { query: URLSearchParams }): JSX.Element {
  const { view, problem } = usePolled<OverviewView>(`api/overview?${query.toString()}`, 2000);
  useEffect(() => void (document.title = 'Snug'), []);
  return (
    <>
      <h1 class="unseen">Overview</h1>
      <Problem text={problem} />
      {view?.counts.all === 0 && (
        <Card title="No VerticalPodAutoscalers yet">
          <p>
            <code>snug enroll NAMESPACE</code> gives each workload one that recommends and changes nothing.
          </p>
        </Card>
      )}
      {view && view.counts.all > 0 && (
        <>
          <Headlines view={view} />
          <div class="with-sidebar">
            <WorkloadTable view={view} query={query} />
            <div class="stack">
              <Namespaces view={view} />
              <Blockers view={view} />
            </div>
          </div>
        </>
      )}
    </>
  );
}

function Namespaces({ view: { namespaces, currency } }: { view: OverviewView }): JSX.Element {
  const most = namespaces[0]?.wasted ?? 1;
  return (
    <Card title="Waste by namespace">
      {namespaces.length === 0 && <p class="muted">Nothing is wasted.</p>}
      <ul class="ranking">
        {namespaces.map(({ name, wasted }) => (
          <li key={name}>
            <a href={overviewLink(NO_QUERY, { search: `${name}/` })}>{name}</a>
            <span>{money(wasted, currency)}</span>
            <span class="bar waste" aria-hidden="true">
              <span style={{ width: `${(100 * wasted) / most}%` }} />
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Blockers({ view: { blockers } }: { view: OverviewView }): JSX.Element {
  return (
    <Card title="What is blocked">
      {blockers.length === 0 && <p class="muted">No update is held back.</p>}
      <ul class="ranking">
        {blockers.map(({ reason, meaning, workloads }) => (
          <li key={reason}>
            <a href={overviewLink(NO_QUERY, { filter: 'blocked', search: reason })}>{reason}</a>
            <span>{workloads}</span>
            <small>
              <Prose text={meaning} />
            </small>
          </li>
        ))}
      </ul>
    </Card>
  );
}
