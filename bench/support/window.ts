import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE_MS } from '@snug/core/units';
import { sum } from 'simple-statistics';
import type { TestCluster } from '../../test/support/index.ts';
import type { Running } from './contenders.ts';
import { cpuSeconds, eachProcess, residentMiB, vpaWrites } from './meters.ts';
import { progress } from './output.ts';

const SAMPLES_OF_MEMORY = 12;

export interface Window {
  writesPerMinute: number;
  writesWaiting?: number;
  cpuSecondsPerMinute: Record<string, number>;
  residentMiB: Record<string, number>;
}

export async function measureWindow(
  cluster: TestCluster,
  running: Running,
  afterMs: number,
  windowMs: number,
): Promise<Window> {
  progress(`Measuring for ${windowMs / 1000} s, from ${afterMs / 1000} s on`);
  await sleep(afterMs);
  const { pids } = running;
  const [writesBefore, cpuBefore] = [await vpaWrites(cluster), eachProcess(pids, cpuSeconds)];
  const memory: Record<string, number>[] = [];
  while (memory.length < SAMPLES_OF_MEMORY) {
    await sleep(windowMs / SAMPLES_OF_MEMORY);
    memory.push(eachProcess(pids, residentMiB));
  }
  const minutes = windowMs / MINUTE_MS;
  return {
    cpuSecondsPerMinute: eachProcess(
      pids,
      (pid, name) => (cpuSeconds(pid) - (cpuBefore[name] ?? 0)) / minutes,
    ),
    residentMiB: eachProcess(
      pids,
      (_, name) => sum(memory.map((sample) => sample[name] ?? 0)) / memory.length,
    ),
    writesPerMinute: ((await vpaWrites(cluster)) - writesBefore) / minutes,
    writesWaiting: await running.writesWaiting?.(),
  };
}

export function total(byProcess: Record<string, number>): number {
  return sum(Object.values(byProcess));
}
