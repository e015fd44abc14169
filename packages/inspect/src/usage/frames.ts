import { SECOND_MS, type Amounts } from '@snug/core/units';

export interface TracePoint {
  timeMs: number;
  cpuCores?: number;
  memoryBytes?: number;
}

export interface Frame {
  /** Real time since the start. */
  atMs: number;
  usage: Amounts;
}

/** At most one frame a second, as the recommender samples no faster: its mean CPU and its highest memory. */
export function framesOf(points: readonly TracePoint[], timeScale: number): Frame[] {
  const startMs = points[0]?.timeMs ?? 0;
  const bySecond = new Map<number, { cores: number; cpuCount: number; memory?: number }>();
  for (const { timeMs, cpuCores, memoryBytes } of points) {
    const second = Math.floor((timeMs - startMs) / timeScale / SECOND_MS);
    const sums = bySecond.get(second) ?? { cores: 0, cpuCount: 0 };
    bySecond.set(second, sums);
    if (cpuCores !== undefined)
      Object.assign(sums, { cores: sums.cores + cpuCores, cpuCount: sums.cpuCount + 1 });
    if (memoryBytes !== undefined) sums.memory = Math.max(sums.memory ?? 0, Math.round(memoryBytes));
  }
  return [...bySecond].map(([second, { cores, cpuCount, memory }]) => ({
    atMs: second * SECOND_MS,
    usage: {
      ...(cpuCount > 0 && { cpu: Math.round((1000 * cores) / cpuCount) }),
      ...(memory !== undefined && { memory }),
    },
  }));
}

/** Several frames' usage as one. */
export function combined(frames: readonly Frame[]): Amounts {
  const points = frames.map(({ usage: { cpu, memory } }) => ({
    timeMs: 0,
    cpuCores: cpu === undefined ? undefined : cpu / 1000,
    memoryBytes: memory,
  }));
  return framesOf(points, 1)[0]?.usage ?? {};
}
