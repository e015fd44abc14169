import { keyOf, namespaceOf } from '@snug/core/api';
import type { FeatureGates, KubeObject, StringMap, Vpa, VpaCheckpoint } from '@snug/core/api';
import type { CheckpointContent } from '@snug/core/estimation';
import { API, Cache, hasStatusCode, type EventRecorder, type Index, type WatchContext } from '@snug/kube';
import { describeError, persist } from '@snug/runtime';
import { refreshContainerNames } from '../tracking/container-names.ts';
import type { Subject } from '../tracking/subject.ts';
import { adopt, contentOf, isOwnAnnotation } from './checkpoint-content.ts';
import { checkpointName } from './checkpoint-name.ts';
import { interruptionAtStart } from './interruption.ts';

const READS_AT_ONCE = 20;
const REFUSAL_CODES = [400, 403, 413, 422];
const LASTING_REFUSALS = 6;

/** A checkpoint without its history, which is held as text only until a subject has taken it in. */
export interface CheckpointEntry extends KubeObject {
  vpaKey: string;
  container: string;
  unread: string | undefined;
}

export interface CheckpointStoreParts {
  context: WatchContext & { gates: FeatureGates };
  events: EventRecorder;
  /** The key of a VPA whose history one without checkpoints starts from. */
  forerunnerOf(vpa: Vpa): string | undefined;
  onWrite(): void;
}

/** Checkpoints are watched, so that none is ever overwritten unread, whenever it appears. */
export class CheckpointStore {
  readonly cache: Cache<CheckpointEntry, VpaCheckpoint>;
  /** By the VPA's key. */
  readonly entriesOf: Index<CheckpointEntry>;
  private readonly readers: Promise<unknown>[] = Array.from({ length: READS_AT_ONCE }, () =>
    Promise.resolve(),
  );

  constructor(private readonly parts: CheckpointStoreParts) {
    this.cache = new Cache(parts.context, { resource: API.checkpoints, slim: toEntry });
    this.entriesOf = this.cache.index(({ vpaKey }) => vpaKey);
  }

  /** Calls back at once, unless the cached copies are used up, or another VPA's. */
  load(subject: Subject, whenReady: () => void): void {
    const { kube, log, signal } = this.parts.context;
    const finish = (entries: CheckpointEntry[]): void => {
      // One may have come while the others were being fetched.
      for (const entry of [...entries, ...this.entriesOf(subject.key)]) this.read(subject, entry);
      subject.history = 'loaded';
      if (subject.trustsStatus)
        subject.interruption = interruptionAtStart(subject.model, Date.now(), subject.interruption);
      whenReady();
    };
    const own = this.entriesOf(subject.key);
    const inherited = own.length > 0 ? [] : this.entriesOf(this.parts.forerunnerOf(subject.vpa) ?? '');
    if (inherited.length > 0) subject.hasUnsavedHistory = true;
    else if (own.every(({ unread }) => unread !== undefined)) return finish(own);
    const entries = [...own, ...inherited];
    const fetchAll = (): Promise<(VpaCheckpoint | undefined)[]> =>
      this.inTurn(() =>
        Promise.all(entries.map(({ metadata }) => kube.find<VpaCheckpoint>(API.checkpoints, metadata))),
      );
    persist({ action: 'read a checkpoint', log, signal }, fetchAll).then(
      (found) => finish(found.flatMap((raw) => (raw ? toEntry(raw) : []))),
      () => {},
    );
  }

  read(subject: Subject, entry: CheckpointEntry): void {
    if (entry.unread === undefined) return;
    const content = JSON.parse(entry.unread) as CheckpointContent;
    entry.unread = undefined;
    // Upstream creates the object first, and fills it in afterwards.
    if (!content.status || !entry.container) {
      subject.hasUnsavedHistory ||= subject.model.containers.has(entry.container);
      return;
    }
    try {
      adopt(subject, entry.container, content, Date.now());
    } catch (err) {
      this.parts.context.log.warn({ err, checkpoint: keyOf(entry) }, 'Cannot use a checkpoint');
      this.warn(subject, 'CheckpointUnreadable', `Cannot use checkpoint ${entry.metadata.name}`, err);
      subject.hasUnsavedHistory = true;
    }
  }

  /** `mayWrite` is asked before each write, since a shard can be lost between two. */
  async save(subject: Subject, mayWrite: () => boolean = () => true): Promise<void> {
    const present = refreshContainerNames(subject, this.parts.context.gates);
    subject.hasUnsavedHistory = false;
    const refusals = new Map<string, unknown>();
    for (const { name, hasEvidence } of subject.model.containers.values()) {
      const entry = this.entriesOf(subject.key).find(({ container }) => container === name);
      // A container that has left the workload has nothing new to save.
      if (!hasEvidence || (entry && !present.includes(name) && !subject.runs(name))) continue;
      await this.write(subject, name, entry, mayWrite).catch((error: unknown) => {
        subject.hasUnsavedHistory = true;
        // A refusal may last, and must not keep the other containers from being saved.
        if (!isRefusal(error)) throw error;
        refusals.set(name, error);
      });
    }
    this.judgeRefusals(subject, refusals);
  }

  async delete({ metadata }: CheckpointEntry, mayWrite?: () => boolean): Promise<void> {
    const preconditions = { uid: metadata.uid, resourceVersion: metadata.resourceVersion };
    await this.parts.context.kube.delete(API.checkpoints, metadata, { body: { preconditions }, mayWrite });
  }

  /** Throws while they may pass, as those of a starting API server do. After that, the routine saves try again. */
  private judgeRefusals(subject: Subject, byContainer: ReadonlyMap<string, unknown>): void {
    subject.refusedSaves = byContainer.size === 0 ? 0 : subject.refusedSaves + 1;
    for (const [name, error] of byContainer) {
      if (subject.refusedSaves < LASTING_REFUSALS) throw error;
      this.warn(subject, 'CheckpointRefused', `Cannot save the history of container ${name}`, error);
    }
  }

  private warn({ vpa }: Subject, reason: string, what: string, error: unknown): void {
    const message = `${what}: ${describeError(error)}`;
    this.parts.events.record(API.vpas, vpa, { type: 'Warning', reason, message });
  }

  /** Reads share the rate limit with writes, which must not queue behind a whole shard's. */
  private inTurn<T>(read: () => Promise<T>): Promise<T> {
    const reading = Promise.resolve(this.readers.shift()).then(read);
    this.readers.push(
      reading.then(
        () => {},
        () => {},
      ),
    );
    return reading;
  }

  private async write(
    subject: Subject,
    containerName: string,
    entry: CheckpointEntry | undefined,
    mayWrite: () => boolean,
  ): Promise<void> {
    const { kube } = this.parts.context;
    if (entry) this.read(subject, entry);
    const { metadata, status } = contentOf(subject, containerName, Date.now());
    if (entry) {
      const patch = [
        { op: 'replace', path: '/metadata/resourceVersion', value: entry.metadata.resourceVersion },
        {
          op: 'add',
          path: '/metadata/annotations',
          value: { ...entry.metadata.annotations, ...metadata.annotations },
        },
        { op: 'add', path: '/status', value: status },
      ];
      try {
        this.cache.absorb(
          await kube.patch(API.checkpoints, entry.metadata, patch, { type: 'json', mayWrite }),
        );
      } catch (error) {
        if (hasStatusCode(error, 404) && this.cache.get(keyOf(entry)) === entry)
          this.cache.delete(keyOf(entry));
        throw error;
      }
    } else {
      const { namespace } = subject;
      const vpaObjectName = subject.vpa.metadata.name;
      const name = checkpointName(
        vpaObjectName,
        containerName,
        (plain) => this.cache.get(`${namespace}/${plain}`) !== undefined,
      );
      const spec = { vpaObjectName, containerName };
      const created = await kube.create(
        API.checkpoints,
        {
          metadata: { name, namespace, ...metadata },
          spec,
          status,
        },
        { mayWrite },
      );
      // The next save may come before the watch has told of this one.
      if (!this.cache.get(keyOf(created))) this.cache.set(toEntry(created));
    }
    this.parts.onWrite();
  }
}

/** A namespace that is being deleted refuses too, but leaves nobody to tell. */
function isRefusal(error: unknown): boolean {
  return (
    hasStatusCode(error, ...REFUSAL_CODES) &&
    !error.status.details?.causes?.some(({ reason }) => reason === 'NamespaceTerminating')
  );
}

function toEntry(raw: VpaCheckpoint): CheckpointEntry {
  const { name, namespace, uid, resourceVersion } = raw.metadata;
  const own: StringMap = {};
  let others: StringMap | undefined;
  for (const [key, value] of Object.entries(raw.metadata.annotations ?? {})) {
    (isOwnAnnotation(key) ? own : (others ??= {}))[key] = value;
  }
  return {
    metadata: { name, namespace, uid, resourceVersion, annotations: others },
    vpaKey: `${namespaceOf(raw)}/${raw.spec?.vpaObjectName ?? ''}`,
    container: raw.spec?.containerName ?? '',
    unread: JSON.stringify({ metadata: { annotations: own }, status: raw.status }),
  };
}
