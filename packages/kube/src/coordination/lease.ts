import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { parseTime, type KubeObject } from '@snug/core/api';
import { hasStatusCode } from '../transport/api-error.ts';
import type { KubeClient } from '../transport/client.ts';
import { API } from '../transport/resources.ts';

export interface Lease extends KubeObject {
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

export interface LeaseTiming {
  /** The silence after which another may take the Lease. */
  durationMs: number;
  /** How long after a renewal the holder still trusts it. Shorter than the duration. */
  renewDeadlineMs: number;
  retryPeriodMs: number;
}

/** The time since a Lease was last renewed, or else created. */
export function leaseSilenceMs({ metadata, spec }: Lease, nowMs: number): number {
  return nowMs - (parseTime(spec?.renewTime) ?? parseTime(metadata.creationTimestamp) ?? 0);
}

/** As an onlooker judges it, by its own clock. The leeway allows for that clock being off. */
export function isLeaseHeld(lease: Lease, nowMs: number, leewayMs: number): boolean {
  const { holderIdentity, leaseDurationSeconds = 0 } = lease.spec ?? {};
  return Boolean(holderIdentity) && leaseSilenceMs(lease, nowMs) < leaseDurationSeconds * 1000 + leewayMs;
}

/** A Lease's times need six decimals. */
export function microTime(epochMs: number): string {
  return new Date(epochMs).toISOString().replace('Z', '000Z');
}

export function newIdentity(): string {
  return `${hostname()}_${randomUUID()}`;
}

/** One Lease as a lock. Expiry is judged on this process's own clock, so skewed clocks do no harm. */
export class LeaseLock {
  private lease?: Lease;
  /** It outlasts a failed write, after which the same Lease must not pass for a renewed one. */
  private seenVersion?: string;
  private changedAtMs = 0;
  private renewedAtMs = -Infinity;

  constructor(
    private readonly kube: KubeClient,
    private readonly metadata: Lease['metadata'],
    readonly timing: LeaseTiming,
    readonly identity: string = newIdentity(),
  ) {}

  get isHeld(): boolean {
    return performance.now() - this.renewedAtMs < this.timing.renewDeadlineMs;
  }

  /** Too long unrenewed to be trusted, perhaps, but nobody else can have taken it yet. */
  get isUncontested(): boolean {
    return performance.now() - this.renewedAtMs < this.timing.durationMs;
  }

  get holder(): string | undefined {
    return this.lease?.spec?.holderIdentity || undefined;
  }

  /** How long until another holder's Lease runs out, if it stays silent. */
  get remainingMs(): number {
    const durationMs = (this.lease?.spec?.leaseDurationSeconds ?? 0) * 1000;
    return this.holder ? this.changedAtMs + durationMs - performance.now() : 0;
  }

  /** Takes the Lease if it is free or has run out, or renews it. False when another holds it. */
  async tryHold(): Promise<boolean> {
    // The holder knows the latest version, and saves the read.
    if (!this.isHeld || !this.lease)
      this.observe(await this.kube.find(API.leases, this.metadata, this.callOptions));
    if (this.holder !== this.identity && this.remainingMs > 0) {
      this.renewedAtMs = -Infinity;
      return false;
    }
    const sentAtMs = performance.now();
    try {
      this.observe(await this.write(this.claim()));
      this.renewedAtMs = sentAtMs;
      return true;
    } catch (error) {
      // The write may have gone through unanswered, so the next attempt reads first.
      this.lease = undefined;
      if (hasStatusCode(error, 409)) return false;
      throw error;
    }
  }

  /** Lets a standby take over without waiting. */
  async release(): Promise<void> {
    const wasHeld = this.isUncontested;
    this.renewedAtMs = -Infinity;
    if (!wasHeld) return;
    const lease = await this.kube.find<Lease>(API.leases, this.metadata, this.callOptions);
    if (lease?.spec?.holderIdentity !== this.identity) return;
    await this.write({ ...lease, spec: { ...lease.spec, holderIdentity: '' } });
  }

  private get callOptions(): { urgent: true; timeoutMs: number } {
    return { urgent: true, timeoutMs: this.timing.renewDeadlineMs / 2 };
  }

  /** Takes in the Lease as read or watched. */
  observe(lease: Lease | undefined): void {
    if (lease?.metadata.resourceVersion !== this.seenVersion) this.changedAtMs = performance.now();
    this.seenVersion = lease?.metadata.resourceVersion;
    this.lease = lease;
  }

  private claim(): Lease {
    const now = microTime(Date.now());
    const before = this.lease?.spec;
    const takeOver = { acquireTime: now, leaseTransitions: before ? (before.leaseTransitions ?? 0) + 1 : 0 };
    return {
      metadata: this.lease?.metadata ?? this.metadata,
      spec: {
        ...before,
        ...(this.holder !== this.identity && takeOver),
        holderIdentity: this.identity,
        leaseDurationSeconds: Math.ceil(this.timing.durationMs / 1000),
        renewTime: now,
      },
    };
  }

  private write(lease: Lease): Promise<Lease> {
    return lease.metadata.resourceVersion
      ? this.kube.replace(API.leases, lease, this.callOptions)
      : this.kube.create(API.leases, lease, this.callOptions);
  }
}
