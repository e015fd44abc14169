import type { JSX } from 'preact';
import { useContext } from 'preact/hooks';
import type { HealthView } from '../src/views.ts';
import { usePolled } from './server.ts';
import { ThemeContext } from './theme.ts';

const STATES = { true: 'up', false: 'down', null: 'unknown' } as const;

export function Header({ onToggleTheme }: { onToggleTheme: () => void }): JSX.Element {
  const { view, problem } = usePolled<HealthView>('api/health', 2000);
  const health = problem ? undefined : view;
  const otherTheme = useContext(ThemeContext) === 'dark' ? 'light' : 'dark';
  return (
    <header class="masthead">
      <a class="brand" href="#/">
        <img src="icon.svg" alt="" width="26" height="26" />
        Snug
      </a>
      <span class="muted">{view?.cluster}</span>
      <ul class="health" aria-label="Health">
        {health?.parts.map(({ name, isUp, detail }) => (
          <li key={name} class={STATES[`${isUp}`]} title={detail}>
            {name} <span class={isUp ? 'unseen' : ''}>{STATES[`${isUp}`]}</span>
          </li>
        ))}
      </ul>
      <ul class="queues" aria-label="Jobs in each queue" title="Jobs in each queue">
        {health?.queues.map(({ name, depth }) => (
          <li key={name}>
            {name} <b>{depth}</b>
          </li>
        ))}
      </ul>
      <button
        type="button"
        class="theme"
        aria-label={`Switch to the ${otherTheme} theme`}
        onClick={onToggleTheme}
      >
        <svg viewBox="0 0 16 16" width="16" height="16" aria-hidden="true">
          <circle cx="8" cy="8" r="6.5" fill="none" stroke="currentColor" stroke-width="1.5" />
          <path d="M8 1.5a6.5 6.5 0 0 1 0 13z" fill="currentColor" />
        </svg>
      </button>
    </header>
  );
}
