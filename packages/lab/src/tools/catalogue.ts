import { fromConda, fromGo } from './package-managers.ts';
import { fromRelease, PLATFORM } from './release.ts';
import type { Source } from './source.ts';

export interface Tool {
  name: string;
  /** The oldest version that will do when it is found on PATH. */
  oldest: string;
  versionArgs: string[];
  /** In the order in which they are tried. */
  sources: Source[];
  /** What to do when no source works. */
  cure: string;
}

type Pins = Record<string, string>;

export const KUBERNETES_VERSION = '1.34.3';
const KWOK = '0.8.0';
const ETCD_RELEASE = '3.6.14';

const KWOK_SHA256: Pins = {
  'darwin-amd64': '6141864e82cb1085734cafecf0fc604f5b630fc172e0c4cf01ec38a005556240',
  'darwin-arm64': '69a064ec98d37844d9d742b5b28ff57825659a983ccc3e208daa6948b94d64ba',
  'linux-amd64': 'f5a4385a2ae1b9dd7f8acae18e002a75c0ebba124ae9d7259aa8dadb50711f46',
  'linux-arm64': '628f7d277860f524a2a775c217adcc58828e7b59ab0933680315784f1b8b0e37',
};
const KWOKCTL_SHA256: Pins = {
  'darwin-amd64': '16bccb569c36ac6b124b2521cfe71c4e4133cf22159c82d4698a3412646e9789',
  'darwin-arm64': '9323a59adb9c27854bd2a76652ad00258bcbb68acc40aba0dc21e362b67b7d6a',
  'linux-amd64': 'd5743166c657283d6e827c7c4c20cacfd9009fd94830f06718ca7b2c7099461f',
  'linux-arm64': '5a642b27d3e975f36040d215640cd90fb4a63cb6fca0ad5865a61bcd9c81051b',
};
const KUBECTL_SHA256: Pins = {
  'linux-amd64': 'ab60ca5f0fd60c1eb81b52909e67060e3ba0bd27e55a8ac147cbc2172ff14212',
  'linux-arm64': '46913a7aa0327f6cc2e1cc2775d53c4a2af5e52f7fd8dacbfbfd098e757f19e9',
};
const ETCD_SHA256: Pins = {
  'linux-amd64': 'ffe840ff9295808e88cce2794a18a5ac87f12a5203c8314d0bf6aa119b41bac5',
  'linux-arm64': 'fa1b80565ee6fc2df1ae6f57a508b221f3ecc7d591c317c581cd8281b0842b3e',
};

const isMac = process.platform === 'darwin';
const WITH_CONDA = 'Install micromamba, and Snug will get it from conda-forge.';

function tool(
  oldest: string,
  sources: Source[],
  cure: string,
  versionArgs = ['--version'],
): Omit<Tool, 'name'> {
  return { oldest, sources, cure, versionArgs };
}

function kubernetesSources(name: string, condaPackage: string, released: boolean, pin?: string): Source[] {
  const url = `https://dl.k8s.io/release/v${KUBERNETES_VERSION}/bin/${PLATFORM.replace('-', '/')}/${name}`;
  const asset = released ? { url, sha256: pin ?? { url: `${url}.sha256` } } : undefined;
  return [fromConda(condaPackage, KUBERNETES_VERSION), fromRelease(name, KUBERNETES_VERSION, asset)];
}

function kubernetesServer(name: string): Omit<Tool, 'name'> {
  // In-place resize is on by default from 1.33.
  return tool('1.33.0', kubernetesSources(name, 'kubernetes-server', !isMac), WITH_CONDA);
}

function kwok(name: string, pins: Pins): Omit<Tool, 'name'> {
  const url = `https://github.com/kubernetes-sigs/kwok/releases/download/v${KWOK}/${name}-${PLATFORM}`;
  const sha256 = pins[PLATFORM];
  const sources = [
    fromGo(name, `sigs.k8s.io/kwok/cmd/${name}`, KWOK),
    fromRelease(name, KWOK, sha256 ? { url, sha256 } : undefined),
  ];
  return tool(KWOK, sources, isMac ? 'Run: brew install kwok' : 'Install Go, and Snug will build it.');
}

function etcd(): Omit<Tool, 'name'> {
  const folder = `etcd-v${ETCD_RELEASE}-${PLATFORM}`;
  const url = `https://github.com/etcd-io/etcd/releases/download/v${ETCD_RELEASE}/${folder}.tar.gz`;
  const sha256 = ETCD_SHA256[PLATFORM];
  const sources = [
    fromGo('etcd', 'go.etcd.io/etcd/server/v3', '3.6.17'),
    fromRelease('etcd', ETCD_RELEASE, sha256 ? { url, sha256, member: `${folder}/etcd` } : undefined),
  ];
  // Older ones lack the watch progress that the API server relies on.
  return tool('3.5.13', sources, isMac ? 'Run: brew install etcd' : 'Install Go, and Snug will build it.');
}

const TOOLS = {
  kwokctl: kwok('kwokctl', KWOKCTL_SHA256),
  kwok: kwok('kwok', KWOK_SHA256),
  kubectl: tool(
    '1.33.0',
    kubernetesSources('kubectl', 'kubernetes-client', true, KUBECTL_SHA256[PLATFORM]),
    isMac ? 'Run: brew install kubectl' : WITH_CONDA,
    ['version', '--client'],
  ),
  etcd: etcd(),
  'kube-apiserver': kubernetesServer('kube-apiserver'),
  'kube-controller-manager': kubernetesServer('kube-controller-manager'),
  'kube-scheduler': kubernetesServer('kube-scheduler'),
  // A build from source calls itself 0.0.0.
  'metrics-server': tool(
    '0.0.0',
    [fromGo('metrics-server', 'sigs.k8s.io/metrics-server/cmd/metrics-server', '0.8.1')],
    'Install Go, and Snug will build it.',
  ),
  'redis-server': tool(
    '6.2.0',
    [fromConda('redis-server', '8.8.0')],
    isMac
      ? 'Run: brew install redis'
      : 'Run: sudo apt-get install redis-server (on Fedora: sudo dnf install redis)',
  ),
  prometheus: tool('2.34.0', [fromConda('prometheus', '2.34.0')], WITH_CONDA),
  helm: tool('3.12.0', [fromConda('kubernetes-helm', '4.2.0')], WITH_CONDA, ['version']),
  kustomize: tool('5.0.0', [fromConda('kustomize', '5.8.1')], WITH_CONDA, ['version']),
  'docker-compose': tool('2.24.4', [fromConda('docker-compose', '5.5.1')], WITH_CONDA, ['version']),
};

export type ToolName = keyof typeof TOOLS;
export const TOOL_NAMES = Object.keys(TOOLS) as ToolName[];

/** Those that only the project's own tests use. */
const FOR_TESTS: ToolName[] = ['prometheus', 'helm', 'kustomize', 'docker-compose'];
export const LAB_TOOL_NAMES = TOOL_NAMES.filter((name) => !FOR_TESTS.includes(name));

export function toolNamed(name: ToolName): Tool {
  return { name, ...TOOLS[name] };
}
