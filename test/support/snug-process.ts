import { Child } from '@snug/lab/processes';
import { ONE_HELPER_THREAD } from '@snug/runtime';
import { eventually } from './eventually.ts';
import { isolatedEnv, SNUG } from './programs.ts';

const MOST_LINES_SHOWN = 60;

/** A long-running command of the built `snug`. With `SNUG_TEST_LOGS=1` its output shows as it comes. */
export class SnugProcess extends Child {
  readonly command: string;
  readonly lines: string[];
  /** Of its health check and metrics. */
  port = 0;
  /** Of the webhook, for admission. */
  webhookPort = 0;

  constructor(args: string[], env?: NodeJS.ProcessEnv, { program = SNUG, cwd = process.cwd() } = {}) {
    const lines: string[] = [];
    const onLine = (line: string) => {
      lines.push(line);
      if (process.env.SNUG_TEST_LOGS) console.log(`${args[0]} | ${line}`);
    };
    super(process.execPath, [ONE_HELPER_THREAD, program, ...args], { env: isolatedEnv(env), cwd, onLine });
    this.command = args[0]!;
    this.lines = lines;
  }

  get output(): string {
    return this.lines.join('\n');
  }

  /** The lines that are JSON, parsed. */
  get logs(): any[] {
    return this.lines.filter((line) => line.startsWith('{"')).map((line) => JSON.parse(line));
  }

  get tail(): string {
    const title = `--- snug ${this.command} (${this.running ? 'running' : 'ended'})`;
    return [title, ...this.lines.slice(-MOST_LINES_SHOWN)].join('\n');
  }

  /** Waits for a line that matches, and gives the match. */
  async waitForLine(pattern: RegExp, timeoutMs?: number): Promise<RegExpExecArray> {
    const find = () => this.lines.map((line) => pattern.exec(line)).find(Boolean);
    await this.#waitFor(`printed ${pattern}`, () => Boolean(find()), timeoutMs);
    return find()!;
  }

  /** Waits until its caches are filled and it works, or stands by for a Lease. */
  waitUntilStarted(): Promise<void> {
    const hasStarted = async () => !/^Starting$/m.test(await (await this.get('/readyz')).text());
    return this.#waitFor('started', () => hasStarted().catch(() => false));
  }

  waitUntilHealthy(): Promise<void> {
    const isHealthy = async () => (await this.get('/health-check')).ok;
    return this.#waitFor('became healthy', () => isHealthy().catch(() => false));
  }

  get(path: string): Promise<Response> {
    return fetch(`http://127.0.0.1:${this.port}${path}`, { signal: AbortSignal.timeout(20_000) });
  }

  /** The sum of a metric's series that have these labels; 0 if there are none. */
  async metric(name: string, labels: Record<string, string> = {}): Promise<number> {
    const wanted = Object.entries(labels).map(([key, value]) => `${key}="${value}"`);
    return (await (await this.get('/metrics')).text())
      .split('\n')
      .filter((line) => line.startsWith(`${name} `) || line.startsWith(`${name}{`))
      .filter((line) => wanted.every((pair) => line.includes(`{${pair}`) || line.includes(`,${pair}`)))
      .reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(' '))), 0);
  }

  async #waitFor(what: string, isDone: () => boolean | Promise<boolean>, timeoutMs?: number): Promise<void> {
    let ended = false;
    void this.exited.then(() => (ended = true));
    const done = await eventually(async () => (await isDone()) || (ended && 'ended'), {
      timeoutMs,
      intervalMs: 100,
    }).catch(() => false);
    if (done !== true) throw new Error(`snug ${this.command} never ${what}\n${this.tail}`);
  }
}
