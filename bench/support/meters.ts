import { readdirSync, readFileSync } from 'node:fs';
import { sum } from 'simple-statistics';
import type { TestCluster } from '../../test/support/index.ts';
import { serverMetric } from '../../test/support/server-metrics.ts';

// Linux reports CPU time in hundredths of a second on every architecture.
const TICKS_PER_SECOND = 100;
const VPA_WRITE =
  /^apiserver_request_total\{.*dry_run="".*resource="verticalpodautoscaler(checkpoint)?s".*verb="(POST|PUT|PATCH|APPLY|DELETE)"/;

export function cpuSeconds(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND;
}

/** Of the threads that are running now, without the rounding to hundredths of a second. */
export function exactCpuMs(pid: number): number {
  const threads = readdirSync(`/proc/${pid}/task`);
  return sum(threads.map((id) => parseInt(readFileSync(`/proc/${pid}/task/${id}/schedstat`, 'utf8')))) / 1e6;
}

/** Starts to measure the share of this machine's CPU time that its host takes away, which spoils any timing. */
export function stolenShareFromNow(): () => number {
  const read = (): { stolen: number; all: number } => {
    const ticks = readFileSync('/proc/stat', 'utf8').split(/\s+/, 9).slice(1).map(Number);
    return { stolen: ticks.at(-1) ?? 0, all: sum(ticks) };
  };
  const before = read();
  return () => {
    const after = read();
    return (after.stolen - before.stolen) / Math.max(1, after.all - before.all);
  };
}

function statusMiB(pid: number, field: string): number {
  return (
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024
  );
}

export function residentMiB(pid: number): number {
  return statusMiB(pid, 'VmRSS');
}

/** Without the pages of program files, which the kernel may drop and so hide a leak. */
export function anonymousMiB(pid: number): number {
  return statusMiB(pid, 'RssAnon');
}

export function eachProcess(
  pids: Record<string, number>,
  read: (pid: number, name: string) => number,
): Record<string, number> {
  return Object.fromEntries(Object.entries(pids).map(([name, pid]) => [name, read(pid, name)]));
}

/** Writes to VPAs and checkpoints so far, refused ones included, as the API server counts them. */
export function vpaWrites(cluster: TestCluster): Promise<number> {
  return serverMetric(cluster, VPA_WRITE);
}
