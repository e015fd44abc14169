import type { TargetRef } from '@snug/core/api';

const MOST_HANGS_IN_A_ROW = 2;
const HANG_MS = 5000;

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
  const hangsByKind = new Map<string, number>();
  for (const owner of owners.toSorted((a, b) => a.readAtMs - b.readAtMs)) {
    const kind = `${owner.ref.apiVersion}/${owner.ref.kind}`;
    const hangs = hangsByKind.get(kind) ?? 0;
    if (hangs >= MOST_HANGS_IN_A_ROW) {
      skip(owner);
      continue;
    }
    const startedMs = performance.now();
    await read(owner);
    const hasHung = owner.problem?.isPassing && performance.now() - startedMs > HANG_MS;
    hangsByKind.set(kind, hasHung ? hangs + 1 : 0);
  }
}
