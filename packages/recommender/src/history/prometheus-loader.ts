import { controlledResources, policyFor, type FeatureGates, type StringMap } from '@snug/core/api';
import { parseCheckpoint, restoreCheckpoint, saveCheckpoint, VpaModel } from '@snug/core/estimation';
import { DAY_MS, HOUR_MS, SECOND_MS } from '@snug/core/units';
import type { WatchContext } from '@snug/kube';
import { mixIn, PrometheusClient, readUsageHistory, TooLargeError } from '@snug/kube/prometheus';
import type { ContainerUsageHistory, TimeRange } from '@snug/kube/prometheus';
import { backoffMs, pause } from '@snug/runtime';
import type { PrometheusHistoryOptions } from '../options.ts';
import { refreshContainerNames } from '../tracking/container-names.ts';
import type { Subject } from '../tracking/subject.ts';
import { gapIn, restsOnHistory, seasonedContainers, shortfallIn } from './history-gap.ts';
import { batchPodPattern, ownPodPattern, pastPodTest, podLabelsOf, podLabelsQuery } from './past-pods.ts';

const VPAS_PER_QUERY = 25;
// A VPA waits this long for its history before its status goes ahead without.
const PATIENCE_MS = 5 * SECOND_MS;

export interface PrometheusLoaderParts {
  context: WatchContext & { gates: FeatureGates };
  isServed(subject: Subject): boolean;
  onChange(subject: Subject): void;
}

/** Reads each VPA's past usage once, when this process takes it up, and keeps trying until that works. */
export class PrometheusLoader {
  private readonly client: PrometheusClient;
  private readonly waiting = new Set<Subject>();
  /** Halved by each failure, so that one VPA with too large an answer ends up alone. */
  private readonly largestBatches = new WeakMap<Subject, number>();
  /** For each VPA that had a history, by its status when it was taken up, before a slow load could change it. */
  private readonly seasoned = new WeakMap<Subject, string[]>();
  private isRunning = false;

  constructor(
    private readonly parts: PrometheusLoaderParts,
    private readonly options: PrometheusHistoryOptions,
  ) {
    const onPartialAnswer = (warning: string): void => {
      if (!options.acceptsPartialAnswers)
        throw new Error(`${warning} (--prometheus-accept-partial takes it)`);
      parts.context.log.warn(warning);
    };
    this.client = new PrometheusClient({ ...options.server, onPartialAnswer });
  }

  /** Live samples are taken meanwhile. */
  load(subject: Subject, whenReady: () => void): void {
    if (subject.trustsStatus && restsOnHistory(subject.vpa))
      this.seasoned.set(subject, seasonedContainers(subject.vpa, Date.now()));
    setTimeout(() => this.goAheadWithout(subject), PATIENCE_MS).unref();
    whenReady();
    this.enqueue(subject);
  }

  private enqueue(subject: Subject): void {
    if (!this.parts.isServed(subject)) return;
    const { target } = subject;
    // The past pods of a custom kind are told by its selector, so it has to be found first.
    const mayBeFound = !('metadata' in target) && (target.kind !== 'unreadable' || target.isPassing);
    if (!ownPodPattern(subject) && mayBeFound) {
      setTimeout(() => this.enqueue(subject), SECOND_MS).unref();
      return;
    }
    this.waiting.add(subject);
    if (!this.isRunning) void this.run();
  }

  private async run(): Promise<void> {
    const { log, signal } = this.parts.context;
    this.isRunning = true;
    for (let failures = 0; this.waiting.size > 0 && !signal.aborted;) {
      await pause(failures === 0 ? 0 : backoffMs(failures, SECOND_MS, 10 * SECOND_MS), signal);
      const batch = this.takeBatch();
      try {
        if (batch.length > 0) await this.loadBatch(batch);
        failures = 0;
      } catch (err) {
        const [alone, another] = batch;
        if (err instanceof TooLargeError && alone && !another) {
          this.setAside(alone, err);
          continue;
        }
        if (++failures % 10 === 1)
          log.warn({ err }, 'Could not load history; nothing shrinks until it is in');
        // They go to the back, so that one namespace's failure does not hold up the others.
        for (const subject of batch) {
          this.waiting.add(subject);
          this.largestBatches.set(subject, Math.ceil(batch.length / 2));
        }
        for (const subject of this.waiting) this.goAheadWithout(subject);
      }
    }
    this.isRunning = false;
  }

  /** Only a change to the server can help, and each try is as heavy for it as a query can be. */
  private setAside(subject: Subject, err: TooLargeError): void {
    this.parts.context.log.warn(
      { err, vpa: subject.key },
      'The history is too large to load, so nothing of this VPA shrinks; trying again in an hour',
    );
    this.largestBatches.set(subject, 1);
    this.goAheadWithout(subject);
    setTimeout(() => this.enqueue(subject), HOUR_MS).unref();
  }

  private takeBatch(): Subject[] {
    const batch: Subject[] = [];
    let largest = VPAS_PER_QUERY;
    for (const subject of this.waiting) {
      const ownLargest = this.largestBatches.get(subject) ?? VPAS_PER_QUERY;
      if (batch[0] && (batch[0].namespace !== subject.namespace || batch.length >= ownLargest)) continue;
      this.waiting.delete(subject);
      if (!this.parts.isServed(subject)) continue;
      largest = Math.min(largest, ownLargest);
      if (batch.push(subject) >= largest) break;
    }
    return batch;
  }

  private async loadBatch(batch: Subject[]): Promise<void> {
    const { gates, log, signal } = this.parts.context;
    const { schema, lengthMs, resolutionMs } = this.options;
    const namespace = batch[0]?.namespace ?? '';
    // From here on there are live samples.
    const endMs = Math.max(...batch.map(({ startedMs }) => startedMs));
    const range = { startMs: endMs - lengthMs, endMs, stepMs: resolutionMs };
    const needsLabels = batch.some((subject) => !ownPodPattern(subject));
    const labelsByPod = needsLabels ? await this.readPodLabels(namespace, endMs) : undefined;
    const podPattern = batchPodPattern(batch, labelsByPod);
    const histories = await readUsageHistory(
      this.client,
      { schema, namespace, podPattern, ...range },
      signal,
    );

    const onDoubt = (doubt: string): void => log.warn({ namespace }, doubt);
    if (labelsByPod && !hasLabels(labelsByPod))
      onDoubt(
        'No labels of past pods were found, so custom kinds get only their present pods: check --metric-for-pod-labels and the --pod-*label* flags',
      );
    const names = new Set(batch.flatMap((subject) => refreshContainerNames(subject, gates)));
    for (const subject of batch) {
      const isOwn = pastPodTest(subject);
      this.take(
        subject,
        histories.filter(({ pod }) => isOwn(pod, labelsByPod?.get(pod) ?? [])),
        range,
      );
    }
    const fields = { namespace, vpas: batch.length, series: histories.length };
    if (histories[0] && names.size > 0 && !histories.some(({ container }) => names.has(container)))
      onDoubt(
        `The history is of no present container, but of such as ${JSON.stringify(histories[0].container)}: check --container-name-label`,
      );
    else if (histories.length > 0) log.info(fields, 'Loaded history');
    else
      log.warn(
        fields,
        'Prometheus has no history of these pods. If it should, check --prometheus-cadvisor-job-name and the --container-*-label flags',
      );
  }

  private take(subject: Subject, histories: ContainerUsageHistory[], range: TimeRange): void {
    const mix = mixIn(histories, (pod) => subject.pods.has(pod));
    if (mix) return this.settle(subject, mix);
    addHistory(subject, histories);
    const seasoned = this.seasoned.get(subject);
    const stillSized = seasoned?.filter(
      (name) =>
        subject.containerNames.includes(name) && controlledResources(policyFor(subject.vpa, name)).length > 0,
    );
    this.settle(
      subject,
      gapIn(histories, subject, seasoned !== undefined) ??
        shortfallIn(histories, stillSized ?? [], range, subject.model.settings),
    );
  }

  /** Asking again would give the same gap, so the hold lasts until live samples have covered a day's peak. */
  private settle(subject: Subject, gap?: string): void {
    subject.historyGap = gap;
    subject.history = gap ? 'missing' : 'loaded';
    this.parts.onChange(subject);
    if (!gap) return;
    this.parts.context.log.warn({ vpa: subject.key }, `${gap}. Nothing of this VPA shrinks for a day`);
    const release = (): void => {
      if (this.parts.isServed(subject)) this.settle(subject);
    };
    setTimeout(release, DAY_MS / subject.model.settings.timeScale).unref();
  }

  private async readPodLabels(namespace: string, atMs: number): Promise<Map<string, StringMap[]>> {
    const { prefix, namespaceLabel, podLabel } = this.options.podLabels;
    const labelsByPod = new Map<string, StringMap[]>();
    for (const { labels } of await this.client.query(
      podLabelsQuery(this.options, namespace),
      atMs,
      this.parts.context.signal,
    )) {
      const pod = labels[podLabel];
      if (!pod || labels[namespaceLabel] !== namespace) continue;
      labelsByPod.set(pod, [...(labelsByPod.get(pod) ?? []), podLabelsOf(labels, prefix)]);
    }
    return labelsByPod;
  }

  private goAheadWithout(subject: Subject): void {
    if (subject.history !== 'loading') return;
    subject.history = 'missing';
    this.parts.onChange(subject);
  }
}

function hasLabels(labelsByPod: Map<string, StringMap[]>): boolean {
  return [...labelsByPod.values()].flat().some((labels) => Object.keys(labels).length > 0);
}

/** The past is gathered apart and then merged, since a container's samples must come in time order. */
function addHistory({ model }: Subject, histories: ContainerUsageHistory[]): void {
  const past = new VpaModel(model.vpa, model.settings, model.strategy);
  const samples = histories.flatMap(({ container, samples: own }) =>
    own.map((sample) => ({ container, sample })),
  );
  for (const { container, sample } of samples.sort((a, b) => a.sample.timeMs - b.sample.timeMs))
    past.addSample(container, sample);
  const nowMs = Date.now();
  for (const name of past.containers.keys()) {
    restoreCheckpoint(model, name, parseCheckpoint(saveCheckpoint(past, name, nowMs)), nowMs);
  }
}
