import { MINUTE_MS } from '@snug/core/units';

/** Kubelets refresh a Secret's volume within about two minutes of each other. */
const OVERLAP_MS = 10 * MINUTE_MS;
const MOST_OTHERS = 8;
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/**
 * The bundle to register. Replicas see a CA file change at different moments, and a rollout may change its source.
 * Each adds its own CA to the stored ones, and the others go once the bundle has been unchanged for a while. All in base64.
 */
export function overlappingBundle(own: string, stored: string | undefined, unchangedMs: number): string {
  if (!stored || stored === own || unchangedMs >= OVERLAP_MS) return own;
  const [mine, present] = [certificatesIn(own), certificatesIn(stored)];
  if (mine.length === 0) return own;
  if (mine.every((each) => present.includes(each))) return stored;
  const others = present.filter((each) => !mine.includes(each)).slice(0, MOST_OTHERS);
  return others.length === 0 ? own : Buffer.from(`${[...mine, ...others].join('\n')}\n`).toString('base64');
}

function certificatesIn(bundle: string): string[] {
  return Buffer.from(bundle, 'base64').toString().match(CERTIFICATE) ?? [];
}
