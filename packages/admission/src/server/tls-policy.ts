import type { SecureContextOptions } from 'node:tls';
import type { TlsSettings } from '../config.ts';

const OPENSSL_NAMES = new Map<string, string>(
  ['ECDSA', 'RSA'].flatMap((key) =>
    [
      ['AES_128_GCM_SHA256', 'AES128-GCM-SHA256'],
      ['AES_256_GCM_SHA384', 'AES256-GCM-SHA384'],
      ['CHACHA20_POLY1305_SHA256', 'CHACHA20-POLY1305'],
      ['CHACHA20_POLY1305', 'CHACHA20-POLY1305'],
      ['AES_128_CBC_SHA', 'AES128-SHA'],
      ['AES_256_CBC_SHA', 'AES256-SHA'],
    ].map(([iana, openssl]) => [`TLS_ECDHE_${key}_WITH_${iana}`, `ECDHE-${key}-${openssl}`] as const),
  ),
);
const TLS_1_3_SUITES = ['TLS_AES_128_GCM_SHA256', 'TLS_AES_256_GCM_SHA384', 'TLS_CHACHA20_POLY1305_SHA256'];

export interface TlsPolicy {
  options: Pick<SecureContextOptions, 'minVersion' | 'ciphers'>;
  /** Unknown or insecure. */
  droppedCiphers: string[];
}

/** As in Go, the list chooses among TLS 1.2's suites only, and an empty one means the defaults. */
export function tlsPolicy({ minVersion, ciphers }: TlsSettings): TlsPolicy {
  const names = ciphers
    .toUpperCase()
    .split(/[,:\s]+/)
    .filter(Boolean);
  const chosen = names.flatMap((name) => OPENSSL_NAMES.get(name) ?? []);
  return {
    options: {
      minVersion: minVersion === 'tls1_3' ? 'TLSv1.3' : 'TLSv1.2',
      ciphers: chosen.length > 0 ? [...TLS_1_3_SUITES, ...chosen].join(':') : undefined,
    },
    droppedCiphers: names.filter((name) => !OPENSSL_NAMES.has(name) && !TLS_1_3_SUITES.includes(name)),
  };
}
