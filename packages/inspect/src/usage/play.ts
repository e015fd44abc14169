import { pause } from '@snug/runtime';
import type { Frame } from './frames.ts';
import { NotSimulatedError } from './set-usage.ts';

/** Shows each frame at its time, and skips those that a slow cluster has made late. The last always shows. */
export async function play(
  frames: readonly Frame[],
  signal: AbortSignal,
  show: (frame: Frame) => Promise<void>,
): Promise<void> {
  const startMs = performance.now();
  for (const [index, frame] of frames.entries()) {
    await pause(startMs + frame.atMs - performance.now(), signal);
    if (signal.aborted) return;
    const nextMs = frames[index + 1]?.atMs ?? Infinity;
    if (index > 0 && startMs + nextMs <= performance.now()) continue;
    await show(frame).catch((error: unknown) => {
      // A lone replica is gone for a moment while it is replaced.
      if (index === 0 || !(error instanceof NotSimulatedError)) throw error;
    });
  }
}
