import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { isatty } from 'node:tty';
import { bufferFromFileOrString } from '@kubernetes/client-node/dist/config.js';
import { parseJson } from '@snug/core/api';
import { errorCode } from '@snug/runtime';
import type { KubeCluster, LoginPlugin } from './kubeconfig-file.ts';

const PATIENCE_MS = 120_000;
const LONGEST_OUTPUT = 2 ** 20;

export interface PluginCredential {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

export interface PluginSetting {
  /** Someone is watching, so the plugin may ask, and take as long as they do. */
  hasTerminal: boolean;
  patienceMs: number;
}

/** Runs a kubeconfig's `exec` as kubectl does. The library tells it nothing, hides its prompts and waits for ever. */
export async function runLoginPlugin(
  plugin: LoginPlugin,
  cluster: KubeCluster | null,
  setting: PluginSetting = { hasTerminal: isatty(2), patienceMs: PATIENCE_MS },
): Promise<PluginCredential> {
  if (!plugin.command) throw new Error("The kubeconfig's exec names no command");
  const interactive = setting.hasTerminal && isatty(0) && plugin.interactiveMode !== 'Never';
  if (plugin.interactiveMode === 'Always' && !interactive) throw failure(plugin, 'needs a terminal');
  const spec = { interactive, cluster: plugin.provideClusterInfo && cluster ? describe(cluster) : undefined };
  const env = {
    ...process.env,
    ...Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: plugin.apiVersion, kind: 'ExecCredential', spec }),
  };
  const answer = parseJson(await outputOf(plugin, env, interactive, setting));
  // What it printed may be a secret, and so is not quoted.
  if (!answer) throw failure(plugin, 'printed something other than JSON');
  const { status } = answer as { status?: PluginCredential };
  if (!status?.token && !status?.clientKeyData) throw failure(plugin, 'printed no token and no certificate');
  return status;
}

function describe(cluster: KubeCluster): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify || undefined,
    'certificate-authority-data': bufferFromFileOrString(cluster.caFile, cluster.caData)?.toString('base64'),
    'proxy-url': cluster.proxyUrl,
    config: cluster.pluginConfig,
  };
}

async function outputOf(
  plugin: LoginPlugin,
  env: NodeJS.ProcessEnv,
  interactive: boolean,
  { hasTerminal, patienceMs }: PluginSetting,
): Promise<string> {
  const child = spawn(plugin.command, plugin.args ?? [], {
    env,
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    output = (output + text).slice(0, LONGEST_OUTPUT);
  });
  const signal = hasTerminal ? undefined : AbortSignal.timeout(patienceMs);
  await once(child, 'close', { signal }).catch((error: unknown) => {
    if (errorCode(error) === 'ENOENT')
      throw failure(plugin, 'or its interpreter is not installed', plugin.installHint);
    if (!signal?.aborted) throw failure(plugin, 'cannot be started', errorCode(error));
    child.kill('SIGKILL');
    // A process that it started may still hold the pipe.
    child.stdout.destroy();
    throw failure(plugin, `gave no answer within ${patienceMs / 1000} s`);
  });
  if (child.exitCode === 0) return output;
  throw failure(plugin, `ended with ${child.signalCode ?? `code ${child.exitCode}`}`);
}

function failure({ command }: LoginPlugin, what: string, detail = ''): Error {
  return new Error(`The login plugin ${command} ${what}${detail.trim() && `: ${detail.trim()}`}`);
}
