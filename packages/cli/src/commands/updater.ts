import { saveMemoryWhileCalm } from '@snug/runtime';
import type { UpdaterConfig } from '@snug/updater';
import { ROLE_ENVIRONMENT } from '../flags/role.ts';
import { UPDATER_FLAGS } from '../flags/updater.ts';
import { defineCommand, type FlagValues } from '../syntax/index.ts';
import type { StartRole } from '../wiring/run-role.ts';

export default defineCommand({
  flags: UPDATER_FLAGS,
  details: ROLE_ENVIRONMENT,
  ignoresArguments: true,
  async run(invocation) {
    saveMemoryWhileCalm();
    const { runRole } = await import('../wiring/run-role.ts');
    // A dry run must not take the Lease from the updater that it is watched beside.
    const flags = { ...invocation.flags, ...(invocation.flags['dry-run'] && { 'leader-elect': false }) };
    const start: StartRole = async (context) => {
      const { startUpdater } = await import('@snug/updater');
      return startUpdater(context, configOf(flags, context.ownNamespace));
    };
    return runRole('updater', UPDATER_FLAGS, { ...invocation, flags }, start, { redis: true });
  },
});

function configOf(flags: FlagValues<typeof UPDATER_FLAGS>, ownNamespace: string): UpdaterConfig {
  const admissionLease = {
    name: flags['admission-controller-status-lease-name'],
    namespace: flags['admission-controller-status-lease-namespace'] || ownNamespace,
    timeoutMs: flags['admission-controller-status-lease-timeout'],
  };
  return {
    settings: {
      gates: flags['feature-gates'],
      minReplicas: flags['min-replicas'],
      evictionTolerance: flags['eviction-tolerance'],
      updateThreshold: flags['pod-update-threshold'],
      lifetimeThresholdMs: flags['in-recommendation-bounds-eviction-lifetime-threshold'],
      quickOomMs: flags['evict-after-oom-threshold'],
      inPlaceSkipsTolerance: flags['in-place-skip-disruption-budget'],
      requireRoom: flags['require-room'],
      proveAdmission: flags['prove-admission'],
      backOffMs: flags['failure-back-off'],
      replacementTimeoutMs: flags['replacement-timeout'],
      timeScale: flags['time-scale'],
      dryRun: flags['dry-run'],
    },
    sweepIntervalMs: flags['updater-interval'],
    rate: { perSecond: flags['eviction-rate-limit'], burst: Math.max(1, flags['eviction-rate-burst']) },
    maxPendingReplacements: flags['max-pending-replacements'] || Infinity,
    admissionLease: flags['use-admission-controller-status'] ? admissionLease : undefined,
  };
}
