import { NODES_ANNOTATIONS } from '@snug/core/annotations';
import type { Node } from '@snug/core/api';
import { isInService, readRemovalNote, REMOVAL_TAINT, writeRecord } from '@snug/core/node-groups';
import type { NodeGroup, NodeVerdict, RemovalNote, Situation } from '@snug/core/node-groups';
import { MINUTE_MS } from '@snug/core/units';
import { describeError } from '@snug/runtime';
import { surplusOf, type GroupBook } from '../group-book.ts';
import { ORPHANED_AFTER_MS, type NodeMarks } from '../node-marks.ts';
import { ProviderBusy, type Provider } from '../providers/provider.ts';
import { Drain, type DrainParts } from './drain.ts';
import { Failures } from './failures.ts';

export interface RemovalParts extends DrainParts {
  provider: Provider;
  marks: NodeMarks;
  book: GroupBook;
  retryMs: number;
}

const NOTE_KEY = NODES_ANNOTATIONS.removal.key;
const BACK_TO_WORK = { taint: null, annotations: { [NOTE_KEY]: null } };
/** A node that still serves this long after the provider agreed to remove it is put back to work. */
const DEPARTURE_TIMEOUT_MS = 15 * MINUTE_MS;

/**
 * Takes nodes through taint, drain, note and provider. A drain lives in memory, and a restart starts it over.
 * From the moment that the provider may have heard, the state is a note on the node, which a restart settles.
 */
export class Removals {
  private readonly drains = new Map<string, { drain: Drain; groupId: string; retryAtMs: number }>();
  private readonly failures: Failures;

  constructor(private readonly parts: RemovalParts) {
    this.failures = new Failures(parts.settings.recheckMs);
  }

  get underWay(): Situation['removals'] {
    const noted = this.parts.view.nodes.filter((node) => noteOn(node)?.stage === 'asked');
    return new Map([
      ...noted.map(({ metadata }) => [metadata.name, { needsDrain: false }] as const),
      ...[...this.drains].map(([name, { drain }]) => [name, { needsDrain: drain.needsDrain }] as const),
    ]);
  }

  get failedLately(): Situation['failedRemovals'] {
    const { nodes } = this.parts.view.feed;
    const isInDoubt = (node: Node): boolean => noteOn(node) !== undefined;
    return this.failures.recent((name) => nodes.get(name), isInDoubt, Date.now());
  }

  /** Whether the node has the removal taint for a reason. */
  holds(node: Node): boolean {
    return this.drains.get(node.metadata.name)?.drain.isOf(node) === true || noteOn(node) !== undefined;
  }

  /** Call in the same turn as the decision, so that each drain knows the pods that were judged. */
  async start(verdicts: NodeVerdict[]): Promise<void> {
    const { marks, reporter } = this.parts;
    const drains = verdicts.map((verdict) => ({ ...verdict, drain: new Drain(this.parts, verdict) }));
    for (const { host, group, message, drain } of drains) {
      const refusal = await marks.set(host.name, { taint: REMOVAL_TAINT }).catch(describeError);
      if (refusal) {
        await this.fail(host.node, group.id, refusal);
        continue;
      }
      drain.noteTainted();
      this.drains.set(host.name, { drain, groupId: group.id, retryAtMs: 0 });
      reporter.removing(host.node, group.id, message);
    }
  }

  /** Gives up every drain. Nodes that the provider may be removing stay as they are. */
  async abandonDrains(): Promise<void> {
    for (const name of this.drains.keys()) {
      this.drains.delete(name);
      await this.parts.marks.trySet(name, { taint: null });
    }
  }

  /** While the provider cannot be read, it cannot remove a node either. */
  holdDrains(why: string): void {
    for (const { drain } of this.drains.values()) drain.hold = why;
  }

  /** Holds the drains whose node its group would not give up now, and frees the others. Call it after `settle`. */
  reviewDrains(groups: readonly NodeGroup[]): void {
    for (const group of groups) {
      const own = [...this.drains.values()].filter(({ groupId }) => groupId === group.id);
      for (const [ahead, { drain }] of own.entries()) drain.hold = obstacleTo(drain.nodeName, group, ahead);
    }
  }

  /** No group is left to settle such a note, so the node would stay tainted, and count as a removal, for good. */
  async dropOrphanedNotes(groups: readonly NodeGroup[]): Promise<void> {
    const { view, marks, provider, reporter, settings } = this.parts;
    const isMember = (name: string): boolean =>
      groups.some(({ members }) => members.some(({ nodeName }) => nodeName === name));
    for (const node of view.nodes) {
      const { name } = node.metadata;
      const isOld = Date.now() - (noteOn(node)?.atMs ?? Infinity) > ORPHANED_AFTER_MS;
      if (!isOld || !isInService(node, settings) || isMember(name)) continue;
      try {
        await provider.forgetRemoval?.(node);
        await marks.set(name, BACK_TO_WORK);
        reporter.removalOrphaned(node);
      } catch (error) {
        reporter.nodeLeftAsIs(name, describeError(error));
      }
    }
  }

  /** The node of a group that is paused or gone could not be removed, so it need not be emptied. */
  async endDrainsOutside(groups: readonly NodeGroup[]): Promise<void> {
    for (const [name, { groupId }] of this.drains) {
      const node = this.parts.view.feed.nodes.get(name);
      if (node && !groups.some(({ id }) => id === groupId))
        await this.fail(node, groupId, `group ${groupId} is no longer scaled`);
    }
  }

  /** Resolves the notes against the groups' sizes, marks leaving members, and gives the groups still in doubt. */
  async settle(groups: NodeGroup[]): Promise<Set<string>> {
    const { view, reporter } = this.parts;
    const unsettled = new Set<string>();
    for (const group of groups) {
      for (const { nodeName } of group.members) {
        const node = view.feed.nodes.get(nodeName);
        const note = node && noteOn(node);
        if (!node || !note) continue;
        try {
          if (!(await this.settleNote(node, note, group))) unsettled.add(group.id);
        } catch (error) {
          reporter.nodeLeftAsIs(nodeName, describeError(error));
          unsettled.add(group.id);
        }
      }
      this.markLeaving(group);
    }
    return unsettled;
  }

  async advance(): Promise<void> {
    for (const [name, removal] of this.drains) {
      const { drain, groupId } = removal;
      const node = this.parts.view.feed.nodes.get(name);
      if (!node || !drain.isOf(node)) {
        this.drains.delete(name);
        continue;
      }
      if (Date.now() < removal.retryAtMs && !drain.veto) continue;
      let state = await drain.advance();
      if (state.kind === 'drained') {
        const obstacle = await this.handOver(node, drain, groupId).catch(describeError);
        if (obstacle) state = drain.veto ? { kind: 'failed', why: drain.veto } : drain.stuck(obstacle);
        removal.retryAtMs = Date.now() + this.parts.retryMs;
      }
      if (state.kind === 'failed')
        await this.fail(node, groupId, state.why, drain.hasCostPods && !drain.veto);
    }
  }

  /** Asks the provider to remove a drained node, or says why that has to wait. */
  private async handOver(node: Node, drain: Drain, groupId: string): Promise<string | undefined> {
    const { provider, view, marks, reporter, book } = this.parts;
    const { name } = node.metadata;
    const { groups } = await provider.survey(view.nodes);
    const group = groups.find(({ id }) => id === groupId);
    if (!group) return `group ${groupId} is gone`;
    if ((await this.settle([group])).size > 0) return 'another removal awaits its confirmation';
    const obstacle =
      obstacleTo(name, group) ?? ((await drain.isReallyDrained()) ? undefined : 'a pod is still on it');
    if (obstacle) return obstacle;

    const note: RemovalNote = {
      stage: 'asked',
      toSize: group.targetSize - 1,
      atMs: Date.now(),
      wasDrained: drain.needsDrain,
    };
    await marks.set(name, { annotations: { [NOTE_KEY]: writeRecord(note) } });
    // That write has brought back the node as it is now.
    if (drain.veto) return drain.veto;
    try {
      await provider.remove(group, node);
    } catch (error) {
      const why = describeError(error);
      if (error instanceof ProviderBusy) {
        reporter.providerBusy(groupId, why);
        // A provider is often busy with the removal before this one.
        if (book.historyOf(groupId).isRemoving(Date.now())) drain.awaitTurn();
        else if (drain.needsDrain && drain.stuck(why).kind === 'failed')
          book.historyOf(groupId).noteRefusedRemoval(why, Date.now());
        await marks.set(name, { annotations: { [NOTE_KEY]: null } });
        return why;
      }
      // The provider may have acted all the same, so the node stays drained until `settle` knows.
      this.drains.delete(name);
      this.failures.note(node, why, Date.now());
      return undefined;
    }
    this.drains.delete(name);
    // The node is going now, so a failed write must not fail the drain: `settle` repeats it.
    await this.accept(node, groupId, note).catch((error: unknown) =>
      reporter.nodeLeftAsIs(name, describeError(error)),
    );
    return undefined;
  }

  /** False while it is not known whether the provider has acted. */
  private async settleNote(node: Node, note: RemovalNote, group: NodeGroup): Promise<boolean> {
    const { settings, provider, book } = this.parts;
    const ageMs = Date.now() - note.atMs;
    if (note.stage === 'accepted') {
      const isOverdue = ageMs > DEPARTURE_TIMEOUT_MS && isInService(node, settings);
      if (isOverdue) await this.fail(node, group.id, 'the provider agreed to remove it, and has not');
    } else if (group.targetSize <= note.toSize) {
      await this.accept(node, group.id, note);
    } else if (ageMs < 2 * settings.confirmTimeoutMs) {
      return false;
    } else {
      await provider.forgetRemoval?.(node);
      const why = this.failures.whyOf(node.metadata.name) ?? 'the provider did not remove it';
      if (note.wasDrained) book.historyOf(group.id).noteRefusedRemoval(why, Date.now());
      await this.fail(node, group.id, why);
    }
    return true;
  }

  private async accept(node: Node, groupId: string, note: RemovalNote): Promise<void> {
    const { marks, book, reporter } = this.parts;
    const accepted = writeRecord({ ...note, stage: 'accepted' });
    await marks.set(node.metadata.name, { annotations: { [NOTE_KEY]: accepted } });
    book.historyOf(groupId).note('delete', Date.now());
    reporter.removed(node, groupId);
  }

  private async fail(node: Node, groupId: string, why: string, hasCostPods = false): Promise<void> {
    const { marks, book, reporter } = this.parts;
    const { name } = node.metadata;
    this.drains.delete(name);
    this.failures.note(node, why, Date.now(), hasCostPods);
    book.historyOf(groupId).note('failure', Date.now());
    reporter.removalFailed(node, groupId, why);
    await marks.trySet(name, BACK_TO_WORK);
  }

  private markLeaving(group: NodeGroup): void {
    for (const member of group.members) {
      const node = this.parts.view.feed.nodes.get(member.nodeName);
      member.isLeaving ||= node !== undefined && noteOn(node)?.stage === 'accepted';
    }
  }
}

function noteOn({ metadata }: Node): RemovalNote | undefined {
  const text = metadata.annotations?.[NOTE_KEY];
  return text === undefined ? undefined : readRemovalNote(text);
}

function obstacleTo(nodeName: string, group: NodeGroup, removalsAhead = 0): string | undefined {
  const member = group.members.find((each) => each.nodeName === nodeName);
  if (!member || member.isLeaving) return `it is no longer in group ${group.id}`;
  if (group.targetSize - removalsAhead <= group.minSize)
    return `group ${group.id} keeps at least ${group.minSize}`;
  return member.keptBecause ?? surplusOf(group);
}
