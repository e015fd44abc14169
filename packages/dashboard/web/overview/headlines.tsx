import type { JSX } from 'preact';
import { RESOURCES } from '@snug/core/units';
import type { OverviewView } from '../../src/views.ts';
import { Change, FitBar } from '../parts.tsx';
import { money, RESOURCE_NAMES } from '../wording.ts';

export function Headlines({ view: { total, counts, currency } }: { view: OverviewView }): JSX.Element {
  const { requested, wasted } = total.monthlyCost;
  return (
    <div class="headlines">
      <a class="card" href="#/?filter=wasteful">
        <h2>Wasted a month</h2>
        <strong>{money(wasted, currency)}</strong>
        <FitBar requested={requested} needed={requested - wasted} />
        <small>
          {requested > 0 ? Math.round((100 * wasted) / requested) : 0}% of {money(requested, currency)}{' '}
          requested
        </small>
      </a>
      {RESOURCES.map((resource) => (
        <div class="card" key={resource}>
          <h2>{RESOURCE_NAMES[resource]}</h2>
          <strong>
            <Change resource={resource} from={total.requested[resource]} to={total.recommended[resource]} />
          </strong>
          <FitBar requested={total.requested[resource]} needed={total.recommended[resource]} />
          <small>requested → recommended</small>
        </div>
      ))}
      <a class="card" href="#/?filter=risk">
        <h2>At risk</h2>
        <strong class={counts.risk > 0 ? 'danger' : ''}>{counts.risk}</strong>
        <small>starved, OOM-killed or unsized</small>
      </a>
      <a class="card" href="#/?filter=blocked">
        <h2>Blocked</h2>
        <strong class={counts.blocked > 0 ? 'warning' : ''}>{counts.blocked}</strong>
        <small>due for a change that is held back</small>
      </a>
    </div>
  );
}
