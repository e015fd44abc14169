/** Says what is wrong, or nothing when all is well. */
export type Check = () => string | undefined;

export class Health {
  private readonly liveness: Check[] = [];
  private readonly readiness: Check[] = [];

  /** Fails `/health-check`, so that the pod is restarted. Only for faults that a restart can cure. */
  addLivenessCheck(check: Check): void {
    this.liveness.push(check);
  }

  /** Fails `/readyz`: the process is fine but cannot do its work yet. */
  addReadinessCheck(check: Check): void {
    this.readiness.push(check);
  }

  livenessProblems(): string[] {
    return this.liveness.flatMap((check) => check() ?? []);
  }

  readinessProblems(): string[] {
    return [...this.liveness, ...this.readiness].flatMap((check) => check() ?? []);
  }
}
