import type { TargetRef } from '@snug/core/api';

const MOST_FAILURES_IN_A_ROW = 2;

interface Owner {
  ref: TargetRef;
  problem?: { isPassing?: boolean };
  readAtMs: number;
}

/** One at a time, the stalest first. A kind that keeps failing, as behind a webhook that hangs, must not hold up the others. */
export async function readInTurn<T extends Owner>(
  owners: readonly T[],
  read: (owner: T) => Promise<void>,
): Promise<void> {
  const failuresByKind = new Map<string, number>();
  for (const owner of owners.toSorted((a, b) => a.readAtMs - b.readAtMs)) {
    const kind = `${owner.ref.apiVersion}/${owner.ref.kind}`;
    const failures = failuresByKind.get(kind) ?? 0;
    if (failures >= MOST_FAILURES_IN_A_ROW) continue;
    await read(owner);
    failuresByKind.set(kind, owner.problem?.isPassing ? failures + 1 : 0);
  }
}
