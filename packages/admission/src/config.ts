import type { Bus } from '@snug/bus';
import type { FeatureGates } from '@snug/core/api';
import type { Scope, WatchContext } from '@snug/kube';
import type { Health, Registry } from '@snug/runtime/monitoring';

export interface AdmissionContext extends WatchContext {
  scope: Scope;
  bus: Bus;
  registry: Registry;
  health: Health;
  gates: FeatureGates;
  ownNamespace: string;
}

export interface CertificateFiles {
  certFile: string;
  keyFile: string;
  caFile: string;
  reloads: boolean;
}

export interface OwnCertificateSettings {
  secretName: string;
  lifetimeMs: number;
}

export interface TlsSettings {
  minVersion: 'tls1_2' | 'tls1_3';
  /** IANA names, split on commas or colons. */
  ciphers: string;
}

/** How the API server is to reach the webhook. */
export type Route =
  | { kind: 'service'; name: string }
  | { kind: 'url'; address: string; port: string }
  | { kind: 'discover'; port: string };

export interface RegistrationSettings {
  timeoutSeconds: number;
  failsClosed: boolean;
  /** `k1:v1,k2:v2`. */
  labels: string;
}

export interface AdmissionConfig {
  port: number;
  /** Absent: only as widely as the route needs. */
  listenHost?: string;
  route: Route;
  /** Absent when somebody else keeps the registration. */
  registration?: RegistrationSettings;
  certificates: CertificateFiles | OwnCertificateSettings;
  tls: TlsSettings;
  lease: { name: string; namespace?: string; intervalMs: number };
  /** Absent or 0: never. */
  selfTestIntervalMs?: number;
  maxBoostMillicores?: number;
}
