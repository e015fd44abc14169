import type { ComponentChildren, JSX } from 'preact';
import { readableAmount, type Resource } from '@snug/core/units';
import type { RowView } from '../src/views.ts';

export type Tone = 'plain' | 'good' | 'busy' | 'warning' | 'danger';

export function Chip(props: { tone?: Tone; title?: string; children: ComponentChildren }): JSX.Element {
  return (
    <span class={`chip ${props.tone ?? 'plain'}`} title={props.title}>
      {props.children}
    </span>
  );
}

export function Card(props: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class="card" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.aside}
      </header>
      {props.children}
    </section>
  );
}

/** Snug's own sentences mark names with backticks. */
export function Prose({ text }: { text: string }): JSX.Element {
  return (
    <>{text.split('`').map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</>
  );
}

export function Problem({ text }: { text: string | undefined }): JSX.Element | null {
  return text ? (
    <p class="problem" role="alert">
      <Prose text={text} />
    </p>
  ) : null;
}

export function Change(props: { resource: Resource; from?: number; to?: number }): JSX.Element {
  const { resource, from, to } = props;
  const before = from ? readableAmount(resource, from) : 'none';
  const after = to ? readableAmount(resource, to) : undefined;
  if (!after) return <span class="muted">{from ? before : '–'}</span>;
  if (after === before) return <span class="change">{after}</span>;
  return (
    <span class="change">
      <span class="muted">{before} →</span> {after}
    </span>
  );
}

/** One bar: what is both requested and needed, then the excess or the lack. */
export function FitBar({ requested, needed }: { requested: number; needed: number }): JSX.Element {
  const whole = Math.max(requested, needed);
  const fitting = whole > 0 ? Math.min(requested, needed) / whole : 0;
  return (
    <span class={`bar ${whole === 0 ? '' : requested > needed ? 'excess' : 'lack'}`} aria-hidden="true">
      <span style={{ width: `${100 * fitting}%` }} />
    </span>
  );
}

export function StateChips({ row: { risks, state } }: { row: RowView }): JSX.Element {
  return (
    <span class="chips">
      {risks.map((risk) => (
        <Chip key={risk} tone="danger">
          {risk}
        </Chip>
      ))}
      {state && (
        <Chip tone={state.isBlocked ? 'warning' : 'plain'} title={state.message}>
          {state.reason}
        </Chip>
      )}
    </span>
  );
}
