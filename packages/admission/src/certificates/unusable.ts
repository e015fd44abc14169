import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { formatTime } from '@snug/core/api';
import { expiryMs } from './renewal.ts';

/** Why the API server would refuse the certificate at each of these hosts. Without hosts, only its dates count. */
export function whyUnusable(cert: string, hosts: readonly string[], nowMs: number): string | undefined {
  const parsed = new X509Certificate(cert);
  const [fromMs, untilMs] = [Date.parse(parsed.validFrom), expiryMs(parsed)];
  if (nowMs > untilMs) return `The certificate expired at ${formatTime(untilMs)}`;
  if (nowMs < fromMs) return `The certificate is not valid before ${formatTime(fromMs)}`;
  const isFor = (host: string): boolean =>
    (isIP(host) ? parsed.checkIP(host) : parsed.checkHost(host, { subject: 'never' })) !== undefined;
  return hosts.length === 0 || hosts.some(isFor)
    ? undefined
    : `The certificate is not for ${hosts[0]}, but for ${parsed.subjectAltName ?? 'no name'}`;
}
