import { unescape } from 'node:querystring';

export const DEFAULT_REDIS_URL = 'redis://127.0.0.1:6379';

export interface RedisAddress {
  topology: 'single' | 'sentinel' | 'cluster';
  hosts: { host: string; port: number }[];
  usesTls: boolean;
  username?: string;
  password?: string;
  /** The master's name, for Sentinel. */
  master?: string;
  db: number;
  /** Safe to log: it holds no credentials. */
  label: string;
}

const SYNTAX = /^(rediss?)(?:\+(sentinel|cluster))?:\/\/(?:(.*)@)?([^/?@]+)(?:\/([^?@]*))?$/i;
const FORMS =
  'redis://host:port, rediss://host:port, redis+sentinel://host,host/master or redis+cluster://host,host';

/** Errors never quote the URL, which may hold a password. */
export function parseRedisUrl(text: string): RedisAddress {
  const url = text.includes('://') ? text.trim() : `redis://${text.trim()}`;
  const [, scheme = '', kind = 'single', credentials, hostList, path = ''] = SYNTAX.exec(url) ?? [];
  if (!hostList) throw new Error(`REDIS_URL is not understood. Write ${FORMS}`);

  const topology = kind.toLowerCase() as RedisAddress['topology'];
  const hosts = hostList.split(',').map((host) => parseHost(host, topology === 'sentinel' ? 26_379 : 6379));
  if (topology === 'single' && hosts.length > 1)
    throw new Error(`REDIS_URL names several hosts. Write ${FORMS}`);

  const segments = path.split('/').filter(Boolean);
  const master = topology === 'sentinel' ? segments.shift() : undefined;
  if (topology === 'sentinel' && !master)
    throw new Error("REDIS_URL lacks the master's name: end it with /mymaster");
  if (!/^\d*$/.test(segments.join('/'))) throw new Error("REDIS_URL's path must be a database number");

  const [username, ...password] = credentials?.split(':') ?? [];
  return {
    topology,
    hosts,
    usesTls: scheme.toLowerCase() === 'rediss',
    username: unescape(username ?? '') || undefined,
    password: unescape(password.join(':')) || undefined,
    master,
    db: Number(segments[0] ?? 0),
    label: hosts.map(({ host, port }) => `${host}:${port}`).join(','),
  };
}

function parseHost(text: string, defaultPort: number): { host: string; port: number } {
  const [, ipv6, name, port = defaultPort] =
    /^(?:\[(.+)\]|([\w.-]+))(?::(\d{1,5}))?$/.exec(text.trim()) ?? [];
  const host = ipv6 ?? name;
  if (!host || Number(port) > 65_535) throw new Error(`REDIS_URL has a bad host or port. Write ${FORMS}`);
  return { host, port: Number(port) };
}
