import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { Child, eventually, freePort, run, tool } from '../../support/index.ts';

/** It holds what a URL would trip over. */
export const PASSWORD = 'p@ss:w/rd#1?';
export const SENTINEL_PASSWORD = 'another';

export interface RedisServer {
  port: number;
  child: Child;
  call(command: string, ...args: (string | number)[]): Promise<any>;
}

/** Redis servers on loopback that speak only TLS, with one self-signed certificate, and ask for a password. */
export class RedisServers {
  readonly #folder = mkdtempSync(join(tmpdir(), 'snug-redis-'));
  readonly caFile = join(this.#folder, 'tls.crt');
  readonly #keyFile = join(this.#folder, 'tls.key');
  readonly #stops: (() => unknown)[] = [];

  async issueCertificate(): Promise<void> {
    const names = ['-subj', '/CN=redis', '-addext', 'subjectAltName=IP:127.0.0.1'];
    const files = ['-keyout', this.#keyFile, '-out', this.caFile];
    await run('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...names, ...files]);
  }

  single(...settings: string[]): Promise<RedisServer> {
    return this.#start(PASSWORD, [
      'save ""',
      `masterauth "${PASSWORD}"`,
      'repl-diskless-sync-delay 0',
      ...settings,
    ]);
  }

  /** A master named `queues`, its replica, and the Sentinel that watches them. */
  async sentinel(): Promise<Record<'master' | 'replica' | 'sentinel', RedisServer>> {
    const master = await this.single();
    const replica = await this.single(`replicaof 127.0.0.1 ${master.port}`);
    await untilInStep(replica);
    const settings = [
      `sentinel monitor queues 127.0.0.1 ${master.port} 1`,
      `sentinel auth-pass queues "${PASSWORD}"`,
      'sentinel down-after-milliseconds queues 3000',
      'sentinel failover-timeout queues 5000',
    ];
    const sentinel = await this.#start(SENTINEL_PASSWORD, settings, ['--sentinel']);
    await eventually(async () => (await sentinel.call('sentinel', 'replicas', 'queues')).length === 1);
    return { master, replica, sentinel };
  }

  /** Three masters that share the slots, and a fourth member that has none. */
  async cluster(): Promise<RedisServer[]> {
    const members: RedisServer[] = [];
    for (const slots of [[0, 5000], [5001, 10_000], [10_001, 16_383], undefined]) {
      const busPort = await freePort();
      const member = await this.single(
        'cluster-enabled yes',
        'tls-cluster yes',
        `cluster-port ${busPort}`,
        `cluster-config-file nodes-${busPort}.conf`,
      );
      if (slots) await member.call('cluster', 'addslotsrange', ...slots);
      for (const other of members) await other.call('cluster', 'meet', '127.0.0.1', member.port, busPort);
      members.push(member);
    }
    for (const member of members) {
      await eventually(async () => /state:ok.*known_nodes:4/s.test(await member.call('cluster', 'info')));
    }
    return members;
  }

  async stop(): Promise<void> {
    await Promise.all(this.#stops.map((stop) => stop()));
    rmSync(this.#folder, { recursive: true, force: true });
  }

  async #start(password: string, settings: string[], args: string[] = []): Promise<RedisServer> {
    const port = await freePort();
    const file = join(this.#folder, `${port}.conf`);
    const common = [
      'bind 127.0.0.1',
      'port 0',
      `tls-port ${port}`,
      `tls-cert-file "${this.caFile}"`,
      `tls-key-file "${this.#keyFile}"`,
      `tls-ca-cert-file "${this.caFile}"`,
      'tls-auth-clients no',
      'tls-replication yes',
      `requirepass "${password}"`,
      `dbfilename ${port}.rdb`,
    ];
    writeFileSync(file, [...common, ...settings].join('\n'));
    const child = new Child(await tool('redis-server'), [file, ...args], { cwd: this.#folder });
    const tls = { ca: readFileSync(this.caFile) };
    const admin = new Redis({ host: '127.0.0.1', port, password, tls }).on('error', () => {});
    this.#stops.push(() => (admin.disconnect(), child.kill()));
    await eventually(() => admin.ping());
    return { port, child, call: (command, ...rest) => admin.call(command, ...rest) };
  }
}

export async function untilInStep(replica: RedisServer): Promise<void> {
  await eventually(async () => (await replica.call('info', 'replication')).includes('master_link_status:up'));
}
