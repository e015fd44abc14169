import type { TargetRef } from '@snug/core/api';

// More than one read's deadline, so that one broken owner does not stop its kind.
const MOST_FAILING_MS = 20_000;

interface Owner {
  ref: TargetRef;
  problem?: { isPassing?: boolean };
  readAtMs: number;
}

/** One at a time, the stalest first. A kind whose reads hang, as behind a webhook, must not hold up the others. */
export async function readInTurn<T extends Owner>(
  owners: readonly T[],
  read: (owner: T) => Promise<void>,
  skip: (owner: T) => void,
): Promise<void> {
  const failingMsByKind = new Map<string, number>();
  for (const owner of owners.toSorted((a, b) => a.readAtMs - b.readAtMs)) {
    const kind = `${owner.ref.apiVersion}/${owner.ref.kind}`;
    const failingMs = failingMsByKind.get(kind) ?? 0;
    if (failingMs >= MOST_FAILING_MS) {
      skip(owner);
      continue;
    }
    const startedMs = performance.now();
    await read(owner);
    failingMsByKind.set(kind, owner.problem?.isPassing ? failingMs + performance.now() - startedMs : 0);
  }
}
