import { useEffect, useState } from 'preact/hooks';

const DEADLINE_MS = 10_000;

export interface Polled<View> {
  view?: View;
  problem?: string;
}

/** Rejects with a sentence for the user. */
export async function ask<View>(path: string, init: RequestInit = {}): Promise<View> {
  const response = await fetch(path, { ...init, signal: AbortSignal.timeout(DEADLINE_MS) }).catch(() => {
    throw new Error('The dashboard’s server does not answer. Is snug dashboard still running?');
  });
  const body: unknown = await response.json();
  if (!response.ok) throw new Error((body as { error: string }).error);
  return body as View;
}

/** Keeps the last good answer through a failure, and rests while the tab is hidden. */
export function usePolled<View>(path: string, everyMs: number): Polled<View> {
  const [polled, setPolled] = useState<Polled<View>>({});
  useEffect(() => {
    let isCurrent = true;
    let timer: number | undefined;
    const poll = async (isFirst = false): Promise<void> => {
      try {
        const view = isFirst || !document.hidden ? await ask<View>(path) : undefined;
        if (isCurrent && view) setPolled({ view });
      } catch (error) {
        if (isCurrent) setPolled(({ view }) => ({ view, problem: (error as Error).message }));
      }
      if (isCurrent) timer = setTimeout(() => void poll(), everyMs);
    };
    void poll(true);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [path, everyMs]);
  return polled;
}
