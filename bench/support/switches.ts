import { setTimeout as sleep } from 'node:timers/promises';
import type { PodHistory } from '../../test/loop/pod-history.ts';
import { eventually, type TestCluster } from '../../test/support/index.ts';
import { AN_HOUR, setMode, type Member } from './fleet.ts';
import { progress } from './output.ts';

/** Switches VPAs to Recreate one by one, spread evenly over a time. Gives each one's wait for its first eviction. */
export function switchSingly(
  cluster: TestCluster,
  history: PodHistory,
  members: Member[],
  overMs: number,
): Promise<number[]> {
  progress('Switching single VPAs to Recreate');
  const waitsMs = members.map(async (member, index) => {
    await sleep((index * overMs) / members.length);
    const switchedAtMs = Date.now();
    await setMode(cluster, member, 'Recreate');
    const first = await eventually(
      () => history.departuresOf(`${member.namespace}/${member.name}`)[0] ?? false,
      AN_HOUR,
    );
    return first.atMs - switchedAtMs;
  });
  return Promise.all(waitsMs);
}
