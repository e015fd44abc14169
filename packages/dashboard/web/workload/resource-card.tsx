import type { JSX } from 'preact';
import { readableAmount, type Resource } from '@snug/core/units';
import type { ContainerExplanation } from '@snug/inspect/explanation';
import type { SeriesView } from '../../src/views.ts';
import { HistogramChart } from '../charts/histogram-chart.tsx';
import { HistoryChart } from '../charts/history-chart.tsx';
import { Card } from '../parts.tsx';
import { RESOURCE_NAMES } from '../wording.ts';

interface Props {
  resource: Resource;
  series: SeriesView;
  container: ContainerExplanation | undefined;
}

export function ResourceCard({ resource, series, container }: Props): JSX.Element {
  const explained = container?.resources.find((candidate) => candidate.resource === resource);
  return (
    <Card title={RESOURCE_NAMES[resource]} aside={<small>{container?.history}</small>}>
      <HistoryChart resource={resource} series={series} />
      {explained?.histogram && (
        <>
          <h3>{resource === 'cpu' ? 'Samples' : 'Peaks'}, weighted by age</h3>
          <HistogramChart resource={resource} histogram={explained.histogram} />
        </>
      )}
      <h3>How the size comes about</h3>
      {!explained && <p class="muted">There is no recommendation for this resource.</p>}
      <ol class="steps">
        {explained?.steps.map(({ label, amount, detail }, index) => (
          <li key={index}>
            <span>{label}</span>
            <b>{readableAmount(resource, amount)}</b>
            <span class="muted">{detail}</span>
          </li>
        ))}
      </ol>
      {explained?.notes.map((note) => (
        <small key={note} class="note">
          {note}
        </small>
      ))}
    </Card>
  );
}
