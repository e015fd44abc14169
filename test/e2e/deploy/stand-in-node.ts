import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer, type Server } from 'node:net';
import { join } from 'node:path';
import {
  Api,
  Child,
  eventually,
  isolatedEnv,
  run,
  SNUG,
  tool,
  type TestCluster,
} from '../../support/index.ts';

// Snug then finds its credentials where a pod has them, and takes itself to be in the cluster.
const WITH_SERVICE_ACCOUNT = `
account=/var/run/secrets/kubernetes.io/serviceaccount
mount -t tmpfs tmpfs /var/run && mkdir -p $account && cp "$1"/* $account && shift && exec "$@"`;

export interface RunningContainer {
  child: Child;
  /** The text served at a path of its port named `prometheus`; rejects unless the answer is 200. */
  get(path: string): Promise<string>;
  port: number;
}

/**
 * Plays the kubelet and kube-proxy for Snug's own Deployments, so that their arguments, variables, probes,
 * Services and accounts meet the real programs. It takes addresses and fixed ports: only in a network of its own.
 */
export class StandInNode {
  readonly lines: string[] = [];
  readonly #cluster: TestCluster;
  readonly #namespace: string;
  readonly #api: Api;
  readonly #children: Child[] = [];
  readonly #proxies: Server[] = [];

  constructor(cluster: TestCluster, namespace: string) {
    assert.ok(process.env.SNUG_TEST_OWN_NETWORK);
    this.#cluster = cluster;
    this.#namespace = namespace;
    this.#api = new Api(cluster.api.connection, namespace);
  }

  /** Resolves once its probes pass. */
  async run(deploymentName: string): Promise<RunningContainer> {
    const { metadata, spec } = (await this.#api.get('Deployment', deploymentName)).spec.template;
    const [container] = spec.containers;
    const env = await this.#environment(container.env);
    const args = container.args.map((arg: string) => expand(arg, env));
    const onLine = (line: string) => this.lines.push(`${deploymentName} | ${line}`);
    const child = container.command
      ? new Child(await tool(container.command[0]), args, { onLine, cwd: '/' })
      : new Child('unshare', await this.#inPod(spec.serviceAccountName, args), {
          onLine,
          env: isolatedEnv(env),
        });
    this.#children.push(child);

    const portOf = (port: string | number): number =>
      container.ports.find(({ name, containerPort }: any) => [name, containerPort].includes(port))
        ?.containerPort;
    await this.#route(metadata.labels, portOf);
    const get = async (path: string, port = 'prometheus') => {
      const response = await fetch(`http://127.0.0.1:${portOf(port)}${path}`);
      const body = await response.text();
      assert.equal(response.status, 200, `${deploymentName}${path}: ${body}`);
      return body;
    };
    for (const probe of [container.startupProbe, container.livenessProbe, container.readinessProbe]) {
      if (probe?.httpGet) await eventually(() => get(probe.httpGet.path, probe.httpGet.port));
    }
    return { child, get, port: portOf('prometheus') };
  }

  async stop(): Promise<void> {
    await Promise.all(this.#children.splice(0).map((child) => child.kill()));
    for (const proxy of this.#proxies.splice(0)) proxy.close();
  }

  async #environment(variables: any[]): Promise<NodeJS.ProcessEnv> {
    const { hostname, port } = new URL(this.#cluster.kwok.server);
    const env: NodeJS.ProcessEnv = {
      KUBECONFIG: '',
      KUBERNETES_SERVICE_HOST: hostname,
      KUBERNETES_SERVICE_PORT: port,
    };
    for (const { name, value, valueFrom } of variables) {
      if (valueFrom?.secretKeyRef) {
        const { data } = await this.#api.get('Secret', valueFrom.secretKeyRef.name);
        env[name] = atob(data[valueFrom.secretKeyRef.key]);
      } else if (valueFrom?.fieldRef.fieldPath === 'metadata.namespace') env[name] = this.#namespace;
      else env[name] = await this.#resolveServiceName(expand(value, env));
    }
    return env;
  }

  async #resolveServiceName(text: string): Promise<string> {
    const [host, name] = new RegExp(`([\\w-]+)\\.${this.#namespace}\\.svc`).exec(text) ?? [];
    return host ? text.replace(host, (await this.#api.get('Service', name!)).spec.clusterIP) : text;
  }

  async #inPod(account: string, args: string[]): Promise<string[]> {
    const { kwok } = this.#cluster;
    const kubeconfig = readFileSync(await this.#cluster.kubeconfigOf(account, this.#namespace), 'utf8');
    const folder = mkdtempSync(join(kwok.folder, account));
    writeFileSync(join(folder, 'token'), JSON.parse(kubeconfig).users[0].user.token);
    writeFileSync(join(folder, 'ca.crt'), readFileSync(join(kwok.pkiFolder, 'ca.crt')));
    writeFileSync(join(folder, 'namespace'), this.#namespace);
    return ['--mount', 'sh', '-c', WITH_SERVICE_ACCOUNT, 'sh', folder, process.execPath, SNUG, ...args];
  }

  async #route(labels: Record<string, string>, portOf: (port: string | number) => number): Promise<void> {
    for (const { spec } of await this.#api.list('Service')) {
      const selects = Object.entries(spec.selector ?? { none: '' }).every(
        ([key, value]) => labels[key] === value,
      );
      if (!selects || spec.clusterIP === 'None') continue;
      await run('ip', ['address', 'replace', `${spec.clusterIP}/32`, 'dev', 'lo']);
      const [{ port, targetPort }] = spec.ports;
      if (port !== portOf(targetPort))
        this.#proxies.push(proxyTo(portOf(targetPort)).listen(port, spec.clusterIP));
    }
  }
}

function expand(text: string, env: NodeJS.ProcessEnv): string {
  return text.replace(/\$\((\w+)\)/g, (whole, name) => env[name] ?? whole);
}

function proxyTo(port: number): Server {
  return createServer((caller) => {
    const callee = connect(port, '127.0.0.1').on('error', () => caller.destroy());
    caller
      .on('error', () => callee.destroy())
      .pipe(callee)
      .pipe(caller);
  });
}
