import type { JSX } from 'preact';
import { RESOURCES } from '@snug/core/units';
import type { Explanation, Finding, PodExplanation } from '@snug/inspect/explanation';
import type { TimelineEntry } from '../../src/views.ts';
import { Card, Change, Chip, Prose, type Tone } from '../parts.tsx';
import { moment, RESOURCE_NAMES } from '../wording.ts';

const MOST_PODS_SHOWN = 20;
const VERDICT_TONES: Record<string, Tone> = { keep: 'good', wait: 'warning' };

export function Pods({ pods }: { pods: PodExplanation[] }): JSX.Element {
  const hidden = pods.length - MOST_PODS_SHOWN;
  return (
    <Card title="Pods" aside={hidden > 0 && <small>{hidden} more in snug explain</small>}>
      {pods.length === 0 && <p class="muted">This workload has no pods.</p>}
      <ul class="entries">
        {pods.slice(0, MOST_PODS_SHOWN).map((pod) => (
          <li key={pod.name}>
            <div>
              <b>{pod.name}</b>
              <Chip tone={VERDICT_TONES[pod.verdict] ?? 'busy'}>
                {pod.verdict} · {pod.reason}
              </Chip>
            </div>
            {pod.containers.map(({ name, request, target }) => (
              <div key={name}>
                <span class="muted">{name}</span>
                {RESOURCES.map((resource) => (
                  <span key={resource}>
                    <span class="muted">{RESOURCE_NAMES[resource]}</span>{' '}
                    <Change resource={resource} from={request[resource]} to={target[resource]} />
                  </span>
                ))}
              </div>
            ))}
            <Advice finding={pod} />
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Conditions({
  explanation: { conditions, notes },
}: {
  explanation: Explanation;
}): JSX.Element {
  return (
    <Card title="Conditions">
      <ul class="entries">
        {conditions.map((condition) => (
          <li key={condition.type}>
            <div>
              <b>{condition.type}</b>
              <Chip>{[condition.status, condition.reason].filter(Boolean).join(' · ')}</Chip>
            </div>
            <Advice finding={condition} />
          </li>
        ))}
      </ul>
      {notes.map((note) => (
        <small key={note} class="note">
          <Prose text={note} />
        </small>
      ))}
    </Card>
  );
}

export function Timeline({ entries }: { entries: TimelineEntry[] }): JSX.Element {
  return (
    <Card title="Timeline">
      {entries.length === 0 && <p class="muted">Nothing has happened lately.</p>}
      <ol class="timeline" tabIndex={0} aria-label="Events, the newest first">
        {entries.map(({ id, timeMs, reason, message, count, isWarning }) => (
          <li key={id} class={isWarning ? 'warning' : ''}>
            <time dateTime={new Date(timeMs).toISOString()}>{moment(timeMs)}</time>
            <div>
              <b>{reason}</b> {count > 1 && <span class="muted">×{count}</span>}
              <small>{message}</small>
            </div>
          </li>
        ))}
      </ol>
    </Card>
  );
}

function Advice({ finding: { message, cure } }: { finding: Finding }): JSX.Element {
  return (
    <>
      {message && (
        <small>
          <Prose text={message} />
        </small>
      )}
      {cure && (
        <small class="cure">
          <Prose text={cure} />
        </small>
      )}
    </>
  );
}
