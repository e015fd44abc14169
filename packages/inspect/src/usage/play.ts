import { SECOND_MS } from '@snug/core/units';
import { aborted, pause } from '@snug/runtime';
import { combined, type Frame } from './frames.ts';
import { NotSimulatedError } from './set-usage.ts';

const RETRY_MS = SECOND_MS;
const PATIENCE_AT_END_MS = 30 * SECOND_MS;

/** Shows each frame at its time. Those that a slow cluster or an absent pod has made late show as one, so no peak is lost. */
export async function play(
  frames: readonly Frame[],
  signal: AbortSignal,
  show: (frame: Frame) => Promise<void>,
): Promise<void> {
  await Promise.race([showAll(frames, signal, show), aborted(signal)]);
}

async function showAll(
  frames: readonly Frame[],
  signal: AbortSignal,
  show: (frame: Frame) => Promise<void>,
): Promise<void> {
  const startMs = performance.now();
  const elapsedMs = (): number => performance.now() - startMs;
  const coming = frames.toReversed();
  let owed: Frame[] = [];
  while (coming.length + owed.length > 0) {
    const untilNextMs = (coming.at(-1)?.atMs ?? Infinity) - elapsedMs();
    await pause(owed.length > 0 ? RETRY_MS : untilNextMs, signal);
    if (signal.aborted) return;
    while ((coming.at(-1)?.atMs ?? Infinity) <= elapsedMs()) owed.push(...coming.splice(-1));
    const latest = owed.at(-1);
    if (!latest) continue;
    try {
      await show({ ...latest, usage: combined(owed) });
      // A peak must not stand in for the values that came after it.
      const isLatestOwed = owed.length > 1 && (coming.at(-1)?.atMs ?? Infinity) > elapsedMs() + RETRY_MS;
      owed = isLatestOwed ? [latest] : [];
    } catch (error) {
      // A lone replica is gone for a moment while it is replaced.
      const isOver = coming.length === 0 && elapsedMs() > latest.atMs + PATIENCE_AT_END_MS;
      if (!(error instanceof NotSimulatedError) || owed[0] === frames[0] || isOver) throw error;
    }
  }
}
