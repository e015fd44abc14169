import { resolve } from 'node:path';
import type { ClusterChoice } from '@snug/kube';
import { aborted, describeError } from '@snug/runtime';
import { KwokCluster } from '../cluster/index.ts';
import { LocalRedis } from '../redis/index.ts';
import { createExampleVpa, createExampleWorkload, thingsToTry } from './example.ts';
import { planServices } from './services.ts';
import type { Service, ServiceChoices } from './services.ts';
import { Supervisor } from './supervisor.ts';
import { prepareTarget } from './target.ts';
import type { UpContext } from './target.ts';

export interface UpOptions extends ServiceChoices {
  /** `lab` starts a private cluster with an example. */
  cluster: ClusterChoice | 'lab';
  timeScale?: number;
}

interface Part {
  stop(): Promise<void>;
}

/** Runs everything until the signal fires or a process cannot start, and then removes what it started. */
export async function up(options: UpOptions, context: UpContext): Promise<void> {
  const parts: Part[] = [];
  const keep = <T extends Part>(part: T): T => (parts.unshift(part), part);
  try {
    await runUntilStopped(options, context, keep);
  } catch (error) {
    if (!context.signal.aborted) throw error;
  } finally {
    if (parts.length > 0) context.say('Stopping');
    for (const part of parts) await part.stop();
  }
}

async function runUntilStopped(
  options: UpOptions,
  context: UpContext,
  keep: <T extends Part>(part: T) => T,
): Promise<void> {
  const { say, signal } = context;
  const fetching = { progress: say, signal };
  // A lab is private: a REDIS_URL that happens to be set may be production's.
  const needsRedis = options.cluster === 'lab' || !process.env.REDIS_URL;
  const redis = needsRedis ? keep(await LocalRedis.start(fetching)) : undefined;
  redis?.restartWhenItEnds((error) => say(describeError(error)));
  const lab = options.cluster === 'lab' ? keep(await KwokCluster.start(fetching)) : undefined;
  if (lab) await createExampleWorkload(lab, options.nodes);

  const choice = options.cluster === 'lab' ? { kubeconfig: lab?.kubeconfig } : options.cluster;
  const wanted = { isNamed: Boolean(choice.context), timeScale: options.timeScale };
  const { kube, timeScale } = await prepareTarget(choice, wanted, context);
  // By name, so that a restarted process does not follow a change of the current context.
  const clusterFlags = [`--context=${kube.contextName}`];
  if (choice.kubeconfig) clusterFlags.push(`--kubeconfig=${resolve(choice.kubeconfig)}`);
  const services = await planServices(options, {
    clusterFlags,
    timeScale,
    isApiServerLocal: lab?.inDocker === false,
  });

  say(`Starting ${services.map(({ name }) => name).join(', ')}`);
  const supervisor = keep(new Supervisor(environment(redis, Boolean(lab)), say));
  const ended = AbortSignal.any([signal, supervisor.failed]);
  await Promise.race([supervisor.start(services), aborted(ended)]);
  ended.throwIfAborted();

  if (lab) await createExampleVpa(lab);
  say(`\nSnug is running. Ctrl-C stops it${lab ? ' and removes the cluster' : ''}.\n`);
  say(addresses(services, redis));
  if (lab && redis) say(await thingsToTry(lab, redis.url));
  supervisor.showsRoutineLogs = true;
  const onRevived = (names: string[]): void => say(`Started the lab's ${names.join(', ')} again`);
  await (lab?.keepRunning(ended, onRevived).finally(() => ended.throwIfAborted()) ?? aborted(ended));
  ended.throwIfAborted();
}

/** Without the settings that belong to another Redis or another cluster. */
function environment(redis: LocalRedis | undefined, isLab: boolean): NodeJS.ProcessEnv {
  const isForeign = (name: string): boolean =>
    (redis && name.startsWith('REDIS_')) || (isLab && name === 'NAMESPACE');
  const own = Object.entries(process.env).filter(([name]) => !isForeign(name));
  return { ...Object.fromEntries(own), ...(redis && { REDIS_URL: redis.url }) };
}

function addresses(services: Service[], redis: LocalRedis | undefined): string {
  const rows = services.map(({ name, url }) => [name, name === 'dashboard' ? url : `${url}/metrics`]);
  if (redis) rows.push(['Redis', redis.url]);
  return rows.map(([name = '', url]) => `  ${name.padEnd(12)} ${url}\n`).join('');
}
