import { readFileSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import type { KubeUser } from './kubeconfig-file.ts';
import type { KubeConfig } from './kubeconfig.ts';
import { runLoginPlugin, type PluginCredential } from './login-plugin.ts';

export interface Credentials {
  options: RequestOptions;
  /** By the wall clock; `Infinity` when nothing says. */
  expiresMs: number;
}

/** No request was sent, for want of credentials. */
export class LoginError extends Error {}

/** The keys and the token of a kubeconfig's current user, read anew each time. A plugin runs only when it must. */
export class Login {
  private fromPlugin?: PluginCredential;
  private fromTokenFile?: string;

  constructor(private readonly config: KubeConfig) {}

  async read(): Promise<Credentials> {
    const user: KubeUser = this.config.getCurrentUser() ?? { name: '' };
    const token = this.readTokenFile(user) || user.token;
    const options: RequestOptions = {};
    // Without a user, the library would not read the cluster's authority either.
    const getCurrentUser = (): KubeUser => ({ ...user, token, exec: undefined });
    const withoutPlugin = Object.assign(Object.create(this.config) as KubeConfig, { getCurrentUser });
    await withoutPlugin.applyToHTTPSOptions(options);
    if (!user.exec || token) return { options, expiresMs: Infinity };

    if (!this.fromPlugin || expiryMs(this.fromPlugin) <= Date.now()) {
      this.fromPlugin = await runLoginPlugin(user.exec, this.config.getCurrentCluster());
    }
    return { options: withCredential(options, this.fromPlugin), expiresMs: expiryMs(this.fromPlugin) };
  }

  /** The server has refused what the plugin gave. */
  forget(): void {
    this.fromPlugin = undefined;
  }

  /** While the file is being replaced, its last token serves. */
  private readTokenFile({ tokenFile, token }: KubeUser): string | undefined {
    if (!tokenFile) return undefined;
    try {
      this.fromTokenFile = readFileSync(tokenFile, 'utf8').trim() || this.fromTokenFile;
    } catch (cause) {
      if (!this.fromTokenFile && !token) throw new Error("Cannot read the kubeconfig's tokenFile", { cause });
    }
    if (!this.fromTokenFile && !token) throw new Error(`The kubeconfig's tokenFile ${tokenFile} is empty`);
    return this.fromTokenFile;
  }
}

function expiryMs({ expirationTimestamp = '' }: PluginCredential): number {
  return Date.parse(expirationTimestamp) || Infinity;
}

function withCredential(options: RequestOptions, credential: PluginCredential): RequestOptions {
  const { token, clientCertificateData: cert, clientKeyData: key } = credential;
  const bearer = token ? { Authorization: `Bearer ${token}` } : {};
  const headers = { ...(options.headers as OutgoingHttpHeaders), ...bearer };
  return { ...options, ...(key ? { cert, key } : {}), headers };
}
