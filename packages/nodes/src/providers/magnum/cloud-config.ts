import { parse } from 'ini';
import { entriesOf, fieldAt } from '../loose-yaml.ts';
import { readSwitch } from '../setting-values.ts';

export interface CloudConfig {
  /** Ends in `/v3`. */
  identityUrl: string;
  /** The `auth` object of Keystone's token request. */
  auth: object;
  region: string;
  caFile: string;
  isInsecure: boolean;
}

// The parser would take the comment for part of the value.
const COMMENT_AFTER_QUOTES = /^([^=]*=\s*"(?:[^"\\]|\\.)*")\s*[;#].*$/;

/** Editors on Windows may save UTF-16. */
function decode(bytes: Uint8Array): string {
  const encoding = { 0xff: 'utf-16le', 0xfe: 'utf-16be' }[bytes[0] ?? 0] ?? 'utf-8';
  return new TextDecoder(encoding).decode(bytes);
}

/** The `[Global]` section of an OpenStack cloud config. No message quotes a value, since some are secret. */
export function readCloudConfig(bytes: Uint8Array, path: string): CloudConfig {
  const problem = (what: string): Error => new Error(`The cloud config ${path} ${what}`);
  const lines = decode(bytes)
    .split(/\r\n?|\n/)
    .map((line) => line.trim().replace(COMMENT_AFTER_QUOTES, '$1'));
  const section = entriesOf(fieldAt(parse(lines.join('\n')), 'Global'));
  if (section.length === 0) throw problem('has no settings under [Global]');
  const values = new Map(
    section.map(([key, value]) => [key.toLowerCase().replaceAll('_', '-'), String(value)]),
  );
  const get = (...keys: string[]): string => keys.map((key) => values.get(key)).find(Boolean) ?? '';

  const url = URL.canParse(get('auth-url')) ? new URL(get('auth-url')) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw problem('needs an auth-url, such as https://keystone.example/v3');
  return {
    identityUrl: `${url.origin}${url.pathname.replace(/(\/v3)?\/*$/, '')}/v3`,
    auth: authOf(get, problem),
    region: get('region'),
    caFile: get('ca-file'),
    isInsecure: readSwitch(get('tls-insecure'), `In ${path}, tls-insecure`),
  };
}

function authOf(get: (...keys: string[]) => string, problem: (what: string) => Error): object {
  const [id, secret] = [get('application-credential-id'), get('application-credential-secret')];
  if (id && secret)
    return { identity: { methods: ['application_credential'], application_credential: { id, secret } } };

  const identify = (what: string, idKeys: string[], nameKeys: string[], domainPrefix: string): object => {
    if (get(...idKeys)) return { id: get(...idKeys) };
    const name = get(...nameKeys);
    if (!name) throw problem(`needs ${what}`);
    const domainId = get(`${domainPrefix}-domain-id`, 'domain-id');
    const domainName = get(`${domainPrefix}-domain-name`, 'domain-name');
    if (!domainId && !domainName) throw problem(`needs a domain-id or domain-name beside its ${nameKeys[0]}`);
    return { name, domain: domainId ? { id: domainId } : { name: domainName } };
  };
  const user = identify('a user-id or username', ['user-id'], ['username', 'user-name'], 'user');
  if (!get('password')) throw problem('needs a password. Put one that holds # or ; in double quotes');
  const project = (): object =>
    identify(
      'a trust-id, tenant-id or tenant-name',
      ['tenant-id', 'project-id'],
      ['tenant-name', 'project-name'],
      'tenant',
    );
  return {
    identity: { methods: ['password'], password: { user: { ...user, password: get('password') } } },
    scope: get('trust-id') ? { 'OS-TRUST:trust': { id: get('trust-id') } } : { project: project() },
  };
}
