// A watch that has just come back may still be catching up.
const CATCH_UP_MS = 1000;

/** Follows whether the caches can be trusted. It learns only when it is asked, which every plan and every waiting turn does. */
export class Freshness {
  private staleAtMs = -Infinity;
  private staleSinceMs: number | undefined;

  constructor(
    private readonly sources: { readonly problem: string | undefined },
    private readonly patienceMs: number,
  ) {}

  get isFresh(): boolean {
    this.note();
    return performance.now() - this.staleAtMs > CATCH_UP_MS;
  }

  /** One that has outlasted a cache's listing again, which is routine. */
  get lastingProblem(): string | undefined {
    this.note();
    return performance.now() - (this.staleSinceMs ?? Infinity) >= this.patienceMs
      ? this.sources.problem
      : undefined;
  }

  private note(): void {
    if (!this.sources.problem) return void (this.staleSinceMs = undefined);
    this.staleAtMs = performance.now();
    this.staleSinceMs ??= this.staleAtMs;
  }
}
