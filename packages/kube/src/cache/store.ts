import { keyOf, type KubeObject } from '@snug/core/api';
import type { Logger } from '@snug/runtime';

/** `after` is absent for a removal, `before` for an addition. */
export type ChangeListener<T> = (after: T | undefined, before: T | undefined) => void;

/** The objects that share a value, in no particular order. */
export type Index<T> = (value: string) => T[];

/** Objects by `namespace/name`, with indexes and listeners. Treat what it returns as read-only. */
export class Store<T extends KubeObject> {
  private readonly objects = new Map<string, T>();
  private readonly indexers: ChangeListener<T>[] = [];
  private readonly listeners: ChangeListener<T>[] = [];

  constructor(
    protected readonly log: Logger,
    private readonly keyFor: (object: T) => string = keyOf,
  ) {}

  get size(): number {
    return this.objects.size;
  }

  get(key: string): T | undefined {
    return this.objects.get(key);
  }

  keys(): IterableIterator<string> {
    return this.objects.keys();
  }

  values(): IterableIterator<T> {
    return this.objects.values();
  }

  /** Hears of every later change. A successor under the same name is a removal and then an addition. */
  onChange(listener: ChangeListener<T>): void {
    this.listeners.push(listener);
  }

  index(valueOf: (object: T) => string | undefined): Index<T> {
    const groups = new Map<string, Set<T>>();
    const update: ChangeListener<T> = (after, before) => {
      const oldValue = before && valueOf(before);
      const newValue = after && valueOf(after);
      if (after && newValue !== undefined)
        groups.set(newValue, (groups.get(newValue) ?? new Set<T>()).add(after));
      if (before && oldValue !== undefined && before !== after) {
        const group = groups.get(oldValue);
        if (group?.delete(before) && group.size === 0) groups.delete(oldValue);
      }
    };
    for (const object of this.objects.values()) update(object, undefined);
    this.indexers.push(update);
    return (value) => [...(groups.get(value) ?? [])];
  }

  set(object: T): void {
    const key = this.keyFor(object);
    if (this.objects.get(key)?.metadata.uid !== object.metadata.uid) this.delete(key);
    const before = this.objects.get(key);
    this.objects.set(key, object);
    this.announce(key, object, before);
  }

  delete(key: string): void {
    const before = this.objects.get(key);
    if (this.objects.delete(key)) this.announce(key, undefined, before);
  }

  private announce(key: string, after: T | undefined, before: T | undefined): void {
    for (const listeners of [this.indexers, this.listeners]) {
      for (const listener of listeners) {
        try {
          listener(after, before);
        } catch (err) {
          // One corrupt object must affect only itself.
          this.log.error({ err, key }, 'Could not handle a changed object');
        }
      }
    }
  }
}
