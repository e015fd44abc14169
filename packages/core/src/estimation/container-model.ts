import type { ContainerRules } from './container-rules.ts';
import { afterKill, afterUsage, bumped, NO_OOM_EVIDENCE, type OomKill } from './oom-evidence.ts';
import type { ResizeCost } from './resize-cost.ts';
import type { Strategy, StrategyState, UsageSample } from './strategy.ts';
import { UsageHistory } from './usage-history.ts';

/** Everything that one VPA knows about one container name. */
export class ContainerModel {
  readonly name: string;
  readonly usage: UsageHistory;
  rules: ContainerRules;
  oom = NO_OOM_EVIDENCE;
  strategy: { name: string; state: StrategyState } | undefined;
  /** Tells a container that has left the pod template from one that a webhook injects. */
  wasInTemplate = false;
  /** A resize restarts it or another container of its pod: by a resize policy, or as the resize would end in an eviction. */
  restartsOnResize = false;
  /** Even so, the updater can resize CPU alone without a restart. */
  restartsForMemoryOnly = false;
  /** Why it cannot, for explanations. */
  resizeCost: ResizeCost | undefined;
  /** In model time: when a resize of its pod was last deferred or infeasible. */
  resizeRefusedAtMs: number | undefined;

  constructor(name: string, rules: ContainerRules, strategy: Strategy | undefined) {
    this.name = name;
    this.rules = rules;
    this.usage = new UsageHistory(rules.settings);
    this.follow(strategy);
  }

  get hasEvidence(): boolean {
    return !this.usage.cpu.isEmpty || !this.usage.memory.isEmpty;
  }

  follow(strategy: Strategy | undefined, saved?: unknown): void {
    this.strategy = strategy && { name: strategy.name, state: strategy.create(saved) };
  }

  addSample(sample: UsageSample): boolean {
    const { settings } = this.rules;
    if (!this.usage.add(sample, settings)) return false;
    if (sample.memory !== undefined) this.oom = afterUsage(this.oom, sample.memory, sample.timeMs, settings);
    this.strategy?.state.addSample(
      settings.timeScale === 1 ? sample : { ...sample, timeMs: sample.timeMs * settings.timeScale },
    );
    return true;
  }

  addOom(kill: OomKill): void {
    const { settings } = this.rules;
    const { usagePeak } = this.usage.instance(kill.pod);
    const peak = bumped(Math.max(kill.requestBytes, kill.usageBytes ?? 0, usagePeak), settings);
    this.usage.addOomPeak(kill.pod, peak, kill.timeMs, settings);
    this.oom = afterKill(this.oom, kill, usagePeak, settings);
  }
}
