import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { createSecureContext, type SecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import type { KubeConfig } from './kubeconfig.ts';

// Long enough that an exec plugin or a token file is not consulted per request, short enough to follow rotation.
const CREDENTIALS_LIFETIME_MS = 60_000;

type TlsKeys = Pick<RequestOptions, 'ca' | 'cert' | 'key' | 'pfx'>;

export interface RawRequest {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  body?: string;
  /** The longest silence, before the answer or within it. */
  timeoutMs: number;
  signal?: AbortSignal;
}

/** Kept-alive connections to one API server, with the kubeconfig's credentials. */
export class Connection {
  readonly server: string;
  private readonly url: URL;
  private readonly protocol: typeof http | typeof https;
  private readonly agent: http.Agent;
  private credentials?: Promise<RequestOptions>;
  private credentialsReadMs = 0;
  private tls?: { keys: TlsKeys; context: SecureContext };

  constructor(readonly config: KubeConfig) {
    this.server = config.getCurrentCluster()?.server ?? '';
    if (!URL.canParse(this.server)) throw new Error(`The kubeconfig's server "${this.server}" is not a URL`);
    this.url = new URL(this.server);
    this.protocol = this.url.protocol === 'http:' ? http : https;
    // Idle sockets close before the API server's 90 s, so that a request never meets a closing one.
    this.agent = new this.protocol.Agent({ keepAlive: true, maxFreeSockets: 64, timeout: 60_000 });
  }

  /** The server and its proxy, for messages. */
  get route(): string {
    const proxy = this.protocol === https && URL.parse(this.config.getCurrentCluster()?.proxyUrl ?? '');
    return proxy ? `${this.server} through the proxy ${proxy.host}` : this.server;
  }

  async send({ method, path, headers, body, timeoutMs, signal }: RawRequest): Promise<IncomingMessage> {
    const credentials = await this.currentCredentials();
    // Node gives a DELETE's body no length of its own accord.
    const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) };
    const options = {
      ...credentials,
      method,
      path: this.url.pathname.replace(/\/$/, '') + path,
      headers: { ...(credentials.headers as OutgoingHttpHeaders), ...headers, ...length },
      signal,
    };
    return new Promise((resolve, reject) => {
      const request = this.protocol.request(this.url, options, (response) => {
        if (response.statusCode === 401) this.credentials = undefined;
        resolve(response);
      });
      // A socket's own timeout starts only once it has connected.
      const giveUp = (): void => void request.destroy(new Error(`no answer within ${timeoutMs / 1000} s`));
      const answerTimer = setTimeout(giveUp, timeoutMs);
      request
        .once('response', () => clearTimeout(answerTimer))
        .once('close', () => clearTimeout(answerTimer));
      request.setTimeout(timeoutMs, giveUp).on('error', reject).end(body);
    });
  }

  close(): void {
    this.agent.destroy();
  }

  private currentCredentials(): Promise<RequestOptions> {
    if (!this.credentials || performance.now() - this.credentialsReadMs > CREDENTIALS_LIFETIME_MS) {
      this.credentialsReadMs = performance.now();
      this.credentials = this.readCredentials();
      this.credentials.catch(() => (this.credentials = undefined));
    }
    return this.credentials;
  }

  private async readCredentials(): Promise<RequestOptions> {
    // kwokctl and `kubectl proxy` can serve plain HTTP, which the library refuses.
    if (this.protocol === http) return { agent: this.agent };
    const options: RequestOptions = {};
    await this.config.applyToHTTPSOptions(options);
    // The library's agent opens a connection per request, but it alone knows the kubeconfig's proxy.
    if (this.config.getCurrentCluster()?.proxyUrl) return options;
    return Object.assign(options, { agent: this.agent, secureContext: this.secureContextFor(options) });
  }

  /** Node would parse the certificates again for each connection, which holds up the process for milliseconds. */
  private secureContextFor({ ca, cert, key, pfx }: TlsKeys): SecureContext {
    const keys = { ca, cert, key, pfx };
    if (!this.tls || !isDeepStrictEqual(keys, this.tls.keys))
      this.tls = { keys, context: createSecureContext(keys) };
    return this.tls.context;
  }
}
