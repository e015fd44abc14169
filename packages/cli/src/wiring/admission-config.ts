import { existsSync } from 'node:fs';
import type { AdmissionConfig, Route } from '@snug/admission';
import { amountOf } from '@snug/core/units';
import { UsageError } from '@snug/runtime';
import type { ADMISSION_FLAGS } from '../flags/admission.ts';
import type { FlagValues } from '../syntax/index.ts';

interface Given {
  flags: FlagValues<typeof ADMISSION_FLAGS>;
  given: ReadonlySet<string>;
}

export function admissionConfig({ flags, given }: Given, isInCluster: boolean): AdmissionConfig {
  const [certFile, keyFile, caFile] = [
    flags['tls-cert-file'],
    flags['tls-private-key'],
    flags['client-ca-file'],
  ];
  const hasFiles =
    certFile !== '' && (given.has('tls-cert-file') || given.has('tls-private-key') || existsSync(certFile));
  return {
    port: flags.port,
    listenHost: flags['listen-host'] || undefined,
    route: routeOf({ flags, given }, isInCluster),
    registration: flags['register-webhook']
      ? {
          timeoutSeconds: flags['webhook-timeout-seconds'],
          failsClosed: flags['webhook-failure-policy-fail'],
          labels: flags['webhook-labels'],
        }
      : undefined,
    certificates: hasFiles
      ? { certFile, keyFile, caFile, reloads: flags['reload-cert'] }
      : { secretName: flags['certificate-secret'], lifetimeMs: flags['certificate-lifetime'] },
    tls: { minVersion: flags['min-tls-version'] || 'tls1_2', ciphers: flags['tls-ciphers'] },
    lease: {
      name: flags['status-lease-name'],
      namespace: flags['status-lease-namespace'] || undefined,
      intervalMs: flags['status-lease-update-interval'],
    },
    selfTestIntervalMs: flags['self-test-interval'],
    maxBoostMillicores: amountOf('cpu', flags['max-allowed-cpu-boost']),
  };
}

function routeOf({ flags, given }: Given, isInCluster: boolean): Route {
  const [address, port] = [flags['webhook-address'].trim(), flags['webhook-port'].trim()];
  // Whoever keeps the registration themselves has pointed it at a Service, unless they name an address.
  const expectsService =
    isInCluster || given.has('webhook-service') || (!flags['register-webhook'] && !address);
  const isByUrl = given.has('register-by-url') ? flags['register-by-url'] : !expectsService;
  if (!isByUrl) return { kind: 'service', name: flags['webhook-service'] };
  if (port && !(/^\d+$/.test(port) && Number(port) >= 1 && Number(port) <= 65_535)) {
    throw new UsageError('--webhook-port must be a number from 1 to 65535');
  }
  return address ? { kind: 'url', address, port } : { kind: 'discover', port };
}
