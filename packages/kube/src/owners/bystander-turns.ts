// A namespace may keep thousands of finished workflows, and they must not hold up the targets.
const MOST_TURNS_PER_LANE = 20;
const LANES = ['failing', 'unread', 'answered'] as const;

/** A custom owner that no VPA is known to target. */
interface Bystander {
  problem?: { isPassing?: boolean };
  readAtMs: number;
}

/** Those to read next, the stalest first. Any may yet lead to a target, so no lane can starve another. */
export function nextTurns<T extends Bystander>(bystanders: readonly T[]): T[] {
  const stalestFirst = bystanders.toSorted((a, b) => a.readAtMs - b.readAtMs);
  return LANES.flatMap((lane) =>
    stalestFirst.filter((bystander) => laneOf(bystander) === lane).slice(0, MOST_TURNS_PER_LANE),
  );
}

function laneOf({ problem, readAtMs }: Bystander): (typeof LANES)[number] {
  if (problem?.isPassing) return 'failing';
  return readAtMs === -Infinity ? 'unread' : 'answered';
}
