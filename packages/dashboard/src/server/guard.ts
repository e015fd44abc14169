import type { IncomingHttpHeaders } from 'node:http';

export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const SAFETY_HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

// Any port, so that a tunnel works.
const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?$/i;

/** A site whose name resolves to this machine is its own origin, and only the Host header gives it away. */
export function requireLoopbackHost({ host = '' }: IncomingHttpHeaders): void {
  if (!LOOPBACK_HOST.test(host)) throw new Refusal(403, 'Open the dashboard as localhost or 127.0.0.1.');
}

/** Browsers name the caller in these headers. A program on this machine sends neither. */
export function requireOwnPage({ host, origin, 'sec-fetch-site': site }: IncomingHttpHeaders): void {
  const isOtherOrigin = origin !== undefined && origin !== `http://${host}`;
  const isOtherSite = site !== undefined && site !== 'same-origin' && site !== 'none';
  if (isOtherOrigin || isOtherSite) throw new Refusal(403, 'Only the dashboard’s own page may call this.');
}
