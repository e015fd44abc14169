import type { OutgoingHttpHeaders } from 'node:http';
import type { KubeUser } from './kubeconfig-file.ts';

/** The headers for a kubeconfig's `as`, `as-uid`, `as-groups` and `as-user-extra`. */
export function impersonationHeaders(user: KubeUser | null): OutgoingHttpHeaders {
  const { 'as-uid': uid, 'as-groups': groups, 'as-user-extra': extra } = user?.impersonation ?? {};
  const values = { User: user?.impersonateUser, Uid: uid, Group: groups };
  const extras = Object.entries(extra ?? {}).map(
    ([key, value]) => [`Extra-${escapeKey(key)}`, value] as const,
  );
  return Object.fromEntries(
    [...Object.entries(values), ...extras].flatMap(([name, value]) =>
      value ? [[`Impersonate-${name}`, [value].flat().map(asUtf8Bytes)]] : [],
    ),
  );
}

/** A header's name may hold no brackets, which `encodeURIComponent` leaves. */
function escapeKey(key: string): string {
  return encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');
}

/** Node writes each character of a header as one byte. */
function asUtf8Bytes(text: string | number): string {
  return Buffer.from(String(text)).toString('latin1');
}
