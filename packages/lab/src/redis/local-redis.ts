import { randomBytes } from 'node:crypto';
import { Child, cleanUpOnExit, freePort, LOOPBACK, waitUntil } from '../processes/index.ts';
import type { CleanUp } from '../processes/index.ts';
import { orDocker, resolveTools } from '../tools/index.ts';
import type { ResolveOptions } from '../tools/index.ts';

const IMAGE = 'redis:8-alpine';
const NO_PERSISTENCE = ['--save', '', '--appendonly', 'no'];

export interface RedisOptions extends ResolveOptions {
  /** Further arguments for redis-server. */
  args?: string[];
}

/** A Redis on a free loopback port that keeps nothing, and ends when this process does. */
export class LocalRedis {
  readonly port: number;
  readonly url: string;
  /** Undefined when it runs in Docker. */
  private readonly program: string | undefined;
  private readonly args: string[];
  private child: Child | undefined;
  private removeContainer: CleanUp | undefined;

  static async start(options: RedisOptions = {}): Promise<LocalRedis> {
    const tools = await orDocker(resolveTools(['redis-server'], options));
    const redis = new LocalRedis(await freePort(), tools?.['redis-server'].path, options.args ?? []);
    options.progress?.(`Starting Redis${tools ? '' : ' in Docker'}`);
    await redis.start(options.signal);
    return redis;
  }

  private constructor(port: number, program: string | undefined, args: string[]) {
    this.port = port;
    this.url = `redis://${LOOPBACK}:${port}`;
    this.program = program;
    // It would load any dump.rdb that lies in its folder.
    const absentDump = ['--dbfilename', `snug-${randomBytes(8).toString('hex')}.rdb`];
    this.args = [...NO_PERSISTENCE, ...absentDump, ...args];
  }

  /** Starts it again after `stop`, empty and on the same port. */
  async start(signal?: AbortSignal): Promise<void> {
    let ready = false;
    let lastLine = '';
    const onLine = (line: string): void => {
      lastLine = line;
      ready ||= /ready to accept connections/i.test(line);
    };
    const [program, args] = this.program
      ? [this.program, ['--bind', LOOPBACK, '--port', String(this.port)]]
      : ['docker', this.containerArgs()];
    const child = (this.child = new Child(program, [...args, ...this.args], { onLine, cwd: '/' }));
    let ended = false;
    void child.exited.then(() => (ended = true));
    try {
      await waitUntil('Redis is ready', () => ready || ended, { intervalMs: 20, timeoutMs: 600_000, signal });
      if (ended) throw new Error(`Redis did not start: ${lastLine}`);
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  /** Keeps it running until `stop`. Losing its contents costs only time. */
  restartWhenItEnds(onFailure: (error: unknown) => void): void {
    const child = this.child;
    const restart = async (): Promise<void> => {
      if (this.child !== child) return;
      await this.start();
      this.restartWhenItEnds(onFailure);
    };
    child?.exited.then(restart).catch(onFailure);
  }

  /** `SIGSTOP` freezes it, and `SIGCONT` thaws it. */
  signal(signal: NodeJS.Signals): void {
    this.child?.signal(signal);
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  async stop(): Promise<void> {
    const child = this.child;
    this.child = undefined;
    await child?.kill();
    await this.removeContainer?.run();
  }

  private containerArgs(): string[] {
    const name = `snug-redis-${randomBytes(4).toString('hex')}`;
    this.removeContainer = cleanUpOnExit('docker rm --force "$1"', [name]);
    const publish = `--publish=${LOOPBACK}:${this.port}:6379`;
    // To Redis, a client of the published port is a stranger.
    return ['run', '--rm', `--name=${name}`, publish, IMAGE, 'redis-server', '--protected-mode', 'no'];
  }
}
