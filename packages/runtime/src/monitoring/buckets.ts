// Upstream's histogram buckets, which its users' dashboards and alerts name.

export const STEP_SECONDS_BUCKETS = [
  0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 120, 150, 240, 300,
];

export const CALL_SECONDS_BUCKETS = [
  0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 2, 5, 10, 20, 30, 60, 120, 300,
];

/** The value of the label `vpa_size_log2`. */
export function sizeLog2(podCount: number): number {
  return podCount < 1 ? 0 : Math.min(20, Math.floor(Math.log2(podCount)));
}
