import type { UsageSample } from '../estimation/index.ts';
import { DAY_MS, MINUTE_MS } from '../units/index.ts';

/** The models take one value per slot, whatever the sample interval and the number of replicas. */
export const SLOT_MS = 5 * MINUTE_MS;
export const SLOTS_PER_DAY = DAY_MS / SLOT_MS;
// Samples never come exactly on time.
const JITTER_MS = SLOT_MS / 10;
const MOST_SLOTS_PER_SAMPLE = SLOTS_PER_DAY / 4;

/** The samples since the last slot closed. */
export interface OpenSlot {
  startMs: number;
  latestMs: number;
  longestSampleMs: number;
  cpuCount: number;
  cpuSum: number;
  cpuSquares: number;
  cpuPeak: number;
  memoryCount: number;
  memoryPeak: number;
}

export interface Reading {
  timeMs: number;
  /** More than 1 when samples are further apart than a slot. A gap counts for nothing. */
  slots: number;
  cpu: number | undefined;
  memory: number | undefined;
}

export function openSlot(startMs = 0): OpenSlot {
  return {
    startMs,
    latestMs: startMs,
    longestSampleMs: 0,
    cpuCount: 0,
    cpuSum: 0,
    cpuSquares: 0,
    cpuPeak: 0,
    memoryCount: 0,
    memoryPeak: 0,
  };
}

export function addToSlot(
  slot: OpenSlot,
  { timeMs, cpu, memory, minutes = 1, isStartingUp }: UsageSample,
): void {
  slot.latestMs = Math.max(slot.latestMs, timeMs);
  slot.longestSampleMs = Math.max(slot.longestSampleMs, minutes * MINUTE_MS);
  if (cpu !== undefined && !isStartingUp) {
    slot.cpuCount++;
    slot.cpuSum += cpu;
    slot.cpuSquares += cpu * cpu;
    slot.cpuPeak = Math.max(slot.cpuPeak, cpu);
  }
  if (memory !== undefined) {
    slot.memoryCount++;
    slot.memoryPeak = Math.max(slot.memoryPeak, memory);
  }
}

/** A full slot still takes the other replicas' samples of the same moment, but no endless stream. */
export function isFull(slot: OpenSlot, nextSampleMs = Infinity): boolean {
  const isOverdue = nextSampleMs - slot.startMs > SLOT_MS + JITTER_MS;
  const isLater =
    nextSampleMs - slot.latestMs > (isOverdue && slot.longestSampleMs <= JITTER_MS ? 0 : JITTER_MS);
  return slot.latestMs - slot.startMs >= SLOT_MS - JITTER_MS && isLater;
}

export function readingOf(slot: OpenSlot, mostCpu: number): Reading {
  const coveredMs = Math.min(slot.latestMs - slot.startMs, slot.longestSampleMs);
  const mean = slot.cpuSum / slot.cpuCount;
  const deviation = Math.sqrt(Math.max(0, slot.cpuSquares / slot.cpuCount - mean * mean));
  return {
    timeMs: slot.latestMs,
    slots: Math.min(MOST_SLOTS_PER_SAMPLE, Math.max(1, Math.round(coveredMs / SLOT_MS))),
    // The busiest of a few samples, but not the one outlier among hundreds.
    cpu: slot.cpuCount > 0 ? Math.min(slot.cpuPeak, mean + 2 * deviation, mostCpu) : undefined,
    memory: slot.memoryCount > 0 ? slot.memoryPeak : undefined,
  };
}

/** What is left of something that keeps the share `kept` per slot. */
export function keptOver(kept: number, slots: number): number {
  return slots === 1 ? kept : kept ** slots;
}

/** Moves an average towards `value`, by the share `rate` per slot. */
export function smoothed(average: number, value: number, rate: number, slots: number): number {
  return value + (average - value) * keptOver(1 - rate, slots);
}

/** The rate per slot at which an average has this half-life. */
export function rateFor(halfLifeMs: number): number {
  return 1 - 2 ** (-SLOT_MS / halfLifeMs);
}
