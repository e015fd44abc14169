import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { RESOURCES } from '@snug/core/units';
import type { WorkloadView } from '../../src/views.ts';
import { Chip, Problem, StateChips } from '../parts.tsx';
import { usePolled } from '../server.ts';
import { money } from '../wording.ts';
import { Conditions, Pods, Timeline } from './activity.tsx';
import { ResourceCard } from './resource-card.tsx';
import { UsageControl } from './usage-control.tsx';

export function Workload({ vpaKey }: { vpaKey: string }): JSX.Element {
  const path = `api/workloads/${vpaKey}`;
  const { view, problem } = usePolled<WorkloadView>(path, 1000);
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${vpaKey} · Snug`;
    heading.current?.focus();
  }, [vpaKey]);
  return (
    <>
      <div class="title">
        <a href="#/">Workloads</a>
        <span class="muted">›</span>
        <h1 ref={heading} tabIndex={-1}>
          {vpaKey}
        </h1>
        {view && (
          <>
            <Chip tone="good">{view.row.mode}</Chip>
            <StateChips row={view.row} />
            <span class="muted facts">
              {view.row.target} · {view.row.confidence} confidence ·{' '}
              {money(view.row.monthlyCost.wasted, view.currency)} wasted a month
            </span>
          </>
        )}
      </div>
      <Problem text={problem} />
      {view?.simulatedUsage && <UsageControl path={`${path}/usage`} usage={view.simulatedUsage} />}
      {view && (
        <>
          <Containers view={view} />
          <div class="pair">
            <div class="stack">
              <Pods pods={view.explanation.pods} />
              <Conditions explanation={view.explanation} />
            </div>
            <Timeline entries={view.timeline} />
          </div>
        </>
      )}
    </>
  );
}

function Containers({ view: { series, explanation } }: { view: WorkloadView }): JSX.Element | null {
  const [chosen, choose] = useState<string>();
  const shown = series.find(({ container }) => container === chosen) ?? series[0];
  if (!shown) return null;
  return (
    <>
      {series.length > 1 && (
        <div class="segments" role="group" aria-label="Container">
          {series.map(({ container }) => (
            <button
              type="button"
              key={container}
              aria-pressed={container === shown.container}
              onClick={() => choose(container)}
            >
              {container}
            </button>
          ))}
        </div>
      )}
      <div class="pair">
        {RESOURCES.map((resource) => (
          <ResourceCard
            key={resource}
            resource={resource}
            series={shown.series}
            container={explanation.containers.find(({ name }) => name === shown.container)}
          />
        ))}
      </div>
    </>
  );
}
