import http from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { checkServerIdentity, createSecureContext, type PeerCertificate } from 'node:tls';
import { HttpsProxyAgent } from 'hpagent';
import { SocksProxyAgent } from 'socks-proxy-agent';

// Idle sockets close before the API server's 90 s, so that a request never meets a closing one.
const KEPT_ALIVE = { keepAlive: true, maxFreeSockets: 64, timeout: 60_000 };

export type TlsKeys = Pick<RequestOptions, 'ca' | 'cert' | 'key' | 'pfx'>;

export function plainAgent(): http.Agent {
  return new http.Agent(KEPT_ALIVE);
}

/**
 * Connections that all use these keys, which are parsed here, once. Given with each request, Node would
 * parse them for every connection and join them into the name of its pool for every call.
 */
export function tlsAgent(keys: TlsKeys, serverName: string, proxy: string | undefined): http.Agent {
  const options = { ...KEPT_ALIVE, secureContext: createSecureContext(keys) };
  if (!proxy) return new https.Agent(options);
  if (!proxy.startsWith('socks')) return new HttpsProxyAgent({ ...options, proxy });
  const agent = new SocksProxyAgent(proxy, {
    ...options,
    // For a server named by its address, this agent would look for "localhost" in the certificate.
    checkServerIdentity: (_: string, certificate: PeerCertificate) =>
      checkServerIdentity(serverName, certificate),
  } as http.AgentOptions);
  // It would also apply the timeout to sockets in use, and so cut a quiet watch.
  agent.timeout = null;
  return agent;
}
