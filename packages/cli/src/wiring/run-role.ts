import { setMaxListeners } from 'node:events';
import type { Bus } from '@snug/bus';
import type { FeatureGates } from '@snug/core/api';
import {
  becomeLeader,
  KubeClient,
  LeaseLock,
  ownNamespace,
  parseWithoutManagedFields,
  stayLeader,
  type Scope,
  type WatchContext,
} from '@snug/kube';
import { aborted, createLogger, listen, stopSignal, UsageError, within, type Logger } from '@snug/runtime';
import {
  createRegistry,
  createStatusServer,
  Gauge,
  Health,
  listMetrics,
  type Registry,
} from '@snug/runtime/monitoring';
import type { ExitCode, FlagTable } from '../syntax/index.ts';
import { openBus } from './open-bus.ts';
import { leaseTimingOf, logInvocation, scopeOf, type RoleInvocation } from './role-settings.ts';
import { guardTimeScale } from './time-scale-guard.ts';

// Under the 30 s that Kubernetes gives a pod to stop.
const STOP_DEADLINE_MS = 20_000;

/** `signal` fires only after the role has stopped, so its caches stay live while it drains. */
export interface RoleContext extends WatchContext {
  scope: Scope;
  bus: Bus;
  registry: Registry;
  health: Health;
  gates: FeatureGates;
  timeScale: number;
  /** Where Snug keeps its own objects. */
  ownNamespace: string;
}

export interface RunningRole {
  stop(): Promise<void>;
}

export type StartRole = (context: RoleContext) => Promise<RunningRole>;

export interface RoleNeeds {
  /** It does nothing without Redis. */
  redis?: boolean;
}

/** Runs one long-lived process, from its flags to a clean stop. With `--leader-elect`, `start` waits for the Lease. */
export async function runRole(
  name: string,
  table: FlagTable,
  invocation: RoleInvocation,
  start: StartRole,
  needs: RoleNeeds = {},
): Promise<ExitCode> {
  const { flags } = invocation;
  const log = createLogger(name, flags.v >= 5 ? 'debug' : 'info');
  logInvocation(log, table, invocation);
  process.on('unhandledRejection', (err) => log.error({ err }, 'A background task failed'));
  try {
    await serve(log, invocation, start, needs);
    log.info('Stopped');
    return 0;
  } catch (err) {
    if (err instanceof UsageError) throw err;
    log.fatal({ err }, 'Cannot go on');
    return 1;
  }
}

async function serve(
  log: Logger,
  { flags }: RoleInvocation,
  start: StartRole,
  needs: RoleNeeds,
): Promise<void> {
  const stopping = stopSignal();
  const stopped = new AbortController();
  const { signal } = stopped;
  setMaxListeners(0, signal);

  const unlimited = KubeClient.connect(flags);
  const lock = leaderLock(unlimited, flags);
  const limits = {
    qps: flags['kube-api-qps'],
    burst: flags['kube-api-burst'],
    mayWrite: () => lock?.isHeld ?? true,
  };
  const watching = {
    kube: unlimited.withLimits(limits),
    log,
    signal,
    scope: scopeOf(flags),
    parse: parseWithoutManagedFields,
  };
  const context: RoleContext = {
    ...watching,
    bus: openBus(watching, flags['redis-prefix']),
    registry: createRegistry(),
    health: new Health(),
    gates: flags['feature-gates'],
    timeScale: flags['time-scale'],
    ownNamespace: ownNamespace(),
  };

  let role: RunningRole | undefined;
  // A standby is ready: a rolling update would otherwise wait for it for ever.
  context.health.addReadinessCheck(() => (role || (lock?.holder && !lock.isHeld) ? undefined : 'Starting'));
  // But not one that could not take over: it would replace a working leader.
  if (needs.redis) context.health.addReadinessCheck(() => (role ? undefined : context.bus.problem));
  exposeState(context, lock);
  const port = await listen(createStatusServer(context.registry, context.health), flags.address, '--address');
  log.info({ port }, 'Serving metrics and health');

  const failure = new AbortController();
  const begin = async (): Promise<void> => {
    if (context.timeScale !== 1) await guardTimeScale(context, (error) => failure.abort(error));
    if (lock) {
      await becomeLeader(lock, log, AbortSignal.any([stopping, failure.signal]));
      void stayLeader(lock, log, signal).then(() => failure.abort(new Error('Lost the leader Lease')));
    }
    if (stopping.aborted || failure.signal.aborted) return;
    role = await start(context);
    log.info('Running');
    log.debug({ metrics: listMetrics(context.registry) }, 'Metrics served');
  };
  begin().catch((error: unknown) => failure.abort(error));

  await Promise.race([aborted(stopping), aborted(failure.signal)]);
  if (!stopping.aborted) failure.signal.throwIfAborted();
  await within(
    STOP_DEADLINE_MS,
    context.bus.stopWorking().then(() => role?.stop()),
  );
  stopped.abort();
  await within(3000, Promise.allSettled([lock?.release(), context.bus.close()]));
}

function leaderLock(kube: KubeClient, flags: RoleInvocation['flags']): LeaseLock | undefined {
  if (!('leader-elect' in flags) || !flags['leader-elect']) return undefined;
  const where = {
    namespace: flags['leader-elect-resource-namespace'],
    name: flags['leader-elect-resource-name'],
  };
  return new LeaseLock(kube, where, leaseTimingOf(flags));
}

function exposeState({ registry, bus, health }: RoleContext, lock: LeaseLock | undefined): void {
  const expose = (name: string, help: string, isTrue: () => boolean): void => {
    const gauge: Gauge = new Gauge({
      name,
      help,
      registers: [registry],
      collect: () => gauge.set(Number(isTrue())),
    });
  };
  expose('snug_redis_up', 'Whether this process can use Redis', () => !bus.problem);
  expose(
    'snug_ready',
    'Whether /readyz passes; it names what is in the way',
    () => health.readinessProblems().length === 0,
  );
  expose(
    'snug_active',
    'Whether this process works, as opposed to standing by for the Lease',
    () => lock?.isHeld ?? true,
  );
}
