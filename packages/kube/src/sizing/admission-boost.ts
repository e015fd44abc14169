import { ADMISSION_ANNOTATIONS } from '@snug/core/annotations';
import type { StringMap } from '@snug/core/api';
import { formatStored, readStored } from '@snug/core/holds';
import { SECOND_MS } from '@snug/core/units';
import { poll } from '../cache/polled.ts';
import type { WatchContext } from '../cache/scope.ts';
import type { Lease } from '../coordination/lease.ts';
import { isLive, LEASE_NAMES } from '../coordination/role-leases.ts';
import { hasStatusCode } from '../transport/api-error.ts';
import { API } from '../transport/resources.ts';

const REREAD_MS = 10 * SECOND_MS;
const { key } = ADMISSION_ANNOTATIONS.boostSettings;

/** Admission's flags decide a new pod's boost, so whoever foresees a replacement goes by them. */
export interface BoostSettings {
  isOn: boolean;
  mostMillicores?: number;
}

export interface AdmissionLease {
  namespace: string;
  name?: string;
}

/** For admission's status Lease. It names its holder, since upstream's webhook would renew the Lease and leave it on. */
export function boostAnnotation(settings: BoostSettings, holder: string): StringMap {
  return { [key]: formatStored({ ...settings, holder }) };
}

export function boostSettingsIn(lease: Lease, nowMs: number): BoostSettings | undefined {
  // Admission may have moved to another Lease, and to other flags.
  if (!isLive(lease, nowMs)) return undefined;
  const { isOn, mostMillicores, holder } = readStored(lease, key) ?? {};
  if (typeof isOn !== 'boolean' || holder !== lease.spec?.holderIdentity) return undefined;
  return { isOn, mostMillicores: typeof mostMillicores === 'number' ? mostMillicores : undefined };
}

export class AdmissionBoost {
  /** Undefined where admission has published none, or they may not be read. */
  settings: BoostSettings | undefined;
  private readonly firstRead: Promise<void>;

  constructor(context: WatchContext, { namespace, name = LEASE_NAMES.admission }: AdmissionLease) {
    const read = async (): Promise<void> => {
      try {
        const lease = await context.kube.get<Lease>(API.leases, { namespace, name });
        this.settings = boostSettingsIn(lease, Date.now());
      } catch (error) {
        if (!hasStatusCode(error, 403, 404)) throw error;
        this.settings = undefined;
      }
    };
    this.firstRead = poll(context, REREAD_MS, "read admission's settings", read);
  }

  /** Also when the first read has failed. */
  async synced(): Promise<void> {
    await this.firstRead;
  }
}
