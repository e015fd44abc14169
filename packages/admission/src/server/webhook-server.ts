import { once } from 'node:events';
import type { RequestListener } from 'node:http';
import { createServer, type Server } from 'node:https';
import { listen, within } from '@snug/runtime';
import type { KeyPair } from '../certificates/source.ts';
import type { TlsPolicy } from './tls-policy.ts';

/** For the handshake, and again for a whole request. */
const READ_TIMEOUT_MS = 3000;
// Longer than the 90 s for which the API server keeps an idle connection, so that it is the one to close.
const IDLE_TIMEOUT_MS = 100_000;
const MOST_CONNECTIONS = 2048;
const DRAIN_MS = 5000;

/** The HTTPS listener. Until it is given a key pair every handshake fails, so it never answers from cold caches. */
export class WebhookServer {
  /** The `Host` of the latest request: by which address the API server came. */
  lastHost?: string;
  private readonly server: Server;
  private isDraining = false;
  private bound?: { host: string | undefined };

  constructor(
    handle: RequestListener,
    private readonly policy: TlsPolicy,
    public port: number,
  ) {
    const limits = {
      handshakeTimeout: READ_TIMEOUT_MS,
      headersTimeout: READ_TIMEOUT_MS,
      requestTimeout: READ_TIMEOUT_MS,
      connectionsCheckingInterval: 1000,
      keepAliveTimeout: IDLE_TIMEOUT_MS,
    };
    this.server = createServer({ ...policy.options, ...limits }, (request, response) => {
      this.lastHost = request.headers.host;
      if (this.isDraining) response.setHeader('connection', 'close');
      handle(request, response);
    });
    this.server.maxConnections = MOST_CONNECTIONS;
  }

  /** Listens on that host alone, or without one on every interface. The port stays the same. */
  async bind(host: string | undefined): Promise<void> {
    if (this.bound && this.bound.host === host) return;
    if (this.bound) this.server.close();
    this.bound = undefined;
    this.port = await listen(this.server, { host, port: this.port }, '--port');
    this.bound = { host };
  }

  /** Takes effect for new connections. */
  use({ cert, key }: KeyPair): void {
    this.server.setSecureContext({ ...this.policy.options, cert, key });
  }

  /** From now on, each answer closes its connection, which sends the API server to another replica. */
  beginDraining(): void {
    this.isDraining = true;
  }

  /** Lets the reviews that are under way finish. */
  async close(): Promise<void> {
    this.beginDraining();
    const sweep = setInterval(() => this.server.closeIdleConnections(), 50);
    await within(DRAIN_MS, once(this.server.close(), 'close'));
    clearInterval(sweep);
    this.server.closeAllConnections();
  }
}
