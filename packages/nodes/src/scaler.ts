import { decideScaling, isUnschedulable, optionsOf, stayingMembers } from '@snug/core/node-groups';
import type { GroupPriority, GroupState, Growth, Plan } from '@snug/core/node-groups';
import { describeError } from '@snug/runtime';
import type { ClusterView } from './cluster-view.ts';
import type { NodesConfig, NodesContext } from './context.ts';
import { GroupBook } from './group-book.ts';
import type { PauseReason } from './metrics.ts';
import { NodeMarks } from './node-marks.ts';
import { fetchPriorities } from './priorities.ts';
import { ProviderBusy, type Provider } from './providers/provider.ts';
import { Candidates } from './removal/candidates.ts';
import { Evictor } from './removal/evictor.ts';
import { Removals } from './removal/removals.ts';
import { Reporter } from './reporter.ts';
import { findRival } from './rivals.ts';
import { UpdaterLink } from './updater-link.ts';

/** One scan: read the groups, decide, act. Its methods are called one at a time. */
export class Scaler {
  /** Why the provider cannot be read at all. */
  problem: string | undefined;
  hasOrders = false;
  private readonly provider: Provider;
  private readonly reporter: Reporter;
  private readonly book: GroupBook;
  private readonly removals: Removals;
  private readonly link: UpdaterLink;
  private readonly candidates: Candidates;

  constructor(
    private readonly context: NodesContext,
    private readonly view: ClusterView,
    private readonly config: NodesConfig,
  ) {
    const { kube } = context;
    const { settings, scanIntervalMs: retryMs } = config;
    const provider = (this.provider = config.openProvider(kube, config.autoscalerNamespace));
    const reporter = (this.reporter = new Reporter(context, view.feed.pods, config.dryRun));
    const book = (this.book = new GroupBook(view, settings));
    const marks = new NodeMarks(kube, view.feed.nodes, reporter);
    const evictor = new Evictor(context, view, config);
    this.removals = new Removals({ kube, view, settings, provider, reporter, book, marks, evictor, retryMs });
    this.candidates = new Candidates(view.feed.nodes, marks, this.removals);
    this.link = new UpdaterLink(context, view.feed.pods, config.scanIntervalMs);
  }

  async scan(): Promise<void> {
    this.reporter.beginScan();
    const rival = await findRival(this.context.kube, this.config.ownLease);
    if (rival && this.config.dryRun) this.reporter.rivalInDryRun(rival);
    await (rival && !this.config.dryRun ? this.pause('OtherAutoscalerActive', rival) : this.scale());
    this.reporter.endScan();
  }

  advanceRemovals(): Promise<void> {
    return this.removals.advance();
  }

  async stop(): Promise<void> {
    await this.letGo();
    await this.reporter.flush();
  }

  private async scale(): Promise<void> {
    const { view, removals, reporter, config } = this;
    const problems: string[] = [];
    const groups = await this.readGroups(problems);
    if (!config.dryRun) await this.candidates.clearLeftovers(groups);
    const priorities = await this.readPriorities(problems);
    const orders = await this.link.readOrders();
    this.hasOrders = orders.length > 0;
    reporter.groups(groups, problems);

    // A watch may have broken during the reads above.
    if (view.problem) throw new Error(view.problem);
    const stopTimer = reporter.metrics.decisionSeconds.startTimer();
    const decision = decideScaling({
      ...view.drainContext(),
      groups,
      orders,
      priorities,
      random: Math.random,
      pending: view.pending,
      settledSuccessorOf: (pod) => view.settledSuccessorOf(pod),
      removals: removals.underWay,
      failedRemovals: removals.failedLately,
      unneededSinceMs: this.candidates.unneededSinceMs,
    });
    stopTimer();
    if (decision.kind === 'paused') return this.pause(decision.reason, decision.message);

    this.candidates.note(decision);
    reporter.plan(decision, problems);
    if (!config.dryRun) return this.carryOut(decision, groups);
    for (const growth of decision.growths) reporter.grown(growth);
    for (const { host, group, message } of decision.removals) reporter.removing(host.node, group.id, message);
  }

  private async carryOut(plan: Plan, groups: GroupState[]): Promise<void> {
    await this.removals.start(plan.removals);
    for (const growth of plan.growths) await this.grow(growth);
    await this.candidates.mark(plan, groups);
    // Through a short outage of the provider the offers stand, so that the cap on requests does not flap.
    if (!this.problem) await this.link.publish(plan.offers);
    await this.link.dropSpentOrders();
  }

  private async readGroups(problems: string[]): Promise<GroupState[]> {
    const survey = await this.provider.survey(this.view.nodes).catch(describeError);
    this.problem = typeof survey === 'string' ? survey : undefined;
    problems.push(...(typeof survey === 'string' ? [survey] : survey.problems));
    if (typeof survey === 'string') {
      this.removals.holdDrains(survey);
      return [];
    }

    await this.removals.endDrainsOutside(survey.groups);
    const unsettled = this.config.dryRun ? new Set<string>() : await this.removals.settle(survey.groups);
    if (!this.config.dryRun) await this.removals.dropOrphanedNotes(survey.groups);
    this.removals.reviewDrains(survey.groups);
    const { groups, losses, forgotten } = this.book.review(survey.groups, unsettled);
    for (const id of forgotten) this.reporter.metrics.forgetGroup(id);
    for (const { group, cause } of losses) this.reporter.growthFailed(group.id, cause);
    // A smaller group would pass for the confirmation of a removal that is in doubt.
    const settled = groups.filter(({ id }) => !unsettled.has(id));
    if (!this.config.dryRun) for (const group of settled) await this.takeBackMissing(group, problems);
    for (const { id, template, description } of groups) {
      if (!template && description.kind === 'missing')
        problems.push(`Group ${id} cannot grow: ${description.why}`);
    }
    return groups;
  }

  private async readPriorities(problems: string[]): Promise<GroupPriority[]> {
    if (!this.config.settings.expanders.includes('priority')) return [];
    return fetchPriorities(this.context.kube, this.config.autoscalerNamespace).catch((error: unknown) => {
      problems.push(describeError(error));
      return [];
    });
  }

  /** At every scan, since machines fail one after another and the provider may be busy. */
  private async takeBackMissing(group: GroupState, problems: string[]): Promise<void> {
    const { id, awaited, targetSize, minSize } = group;
    if (awaited > 0 || targetSize <= Math.max(minSize, stayingMembers(group).length)) return;
    const lateBeforeMs = Date.now() - optionsOf(group, this.config.settings).provisionMs;
    await this.provider.cancelMissing?.(group, this.view.nodes, lateBeforeMs).catch((error: unknown) => {
      if (error instanceof ProviderBusy) this.reporter.providerBusy(id, error.message);
      else problems.push(`Group ${id} keeps its missing machines: ${describeError(error)}`);
    });
  }

  private async grow(growth: Growth): Promise<void> {
    const { group, toSize, pods } = growth;
    try {
      await this.provider.grow(group, toSize);
      this.book.historyOf(group.id).note('add', Date.now());
      this.reporter.grown(growth);
    } catch (error) {
      if (error instanceof ProviderBusy) return this.reporter.providerBusy(group.id, error.message);
      this.book.historyOf(group.id).backOff(describeError(error), Date.now());
      this.reporter.growthFailed(group.id, describeError(error), pods);
    }
  }

  private async pause(reason: PauseReason, message: string): Promise<void> {
    this.reporter.paused(reason, message, this.view.pending.filter(isUnschedulable));
    await this.letGo();
    if (!this.config.dryRun) await this.link.publish([]);
  }

  private async letGo(): Promise<void> {
    if (!this.config.dryRun) {
      await this.removals.abandonDrains();
      await this.candidates.unmark();
    }
    this.candidates.clear();
  }
}
