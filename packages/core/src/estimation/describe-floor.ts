import { readableAmount } from '../units/index.ts';
import type { MemoryFloor } from './oom-evidence.ts';

export function describeFloor({
  cause,
  bytes,
  failedBytes,
  killedAtBytes = failedBytes,
}: MemoryFloor): string {
  const kept = readableAmount('memory', bytes);
  const kill =
    killedAtBytes > 0 ? `an OOM kill at ${readableAmount('memory', killedAtBytes)}` : 'an OOM kill';
  return cause === 'shrink'
    ? `kept at ${kept} or more, since shrinking ended in ${kill}`
    : `kept at ${kept} or more after ${kill}`;
}
