const NOTHING: ReadonlySet<never> = new Set();

/** A map of sets that forgets a key with its last value. */
export class SetMap<T> {
  private readonly sets = new Map<string, Set<T>>();

  get isEmpty(): boolean {
    return this.sets.size === 0;
  }

  get(key: string): ReadonlySet<T> {
    return this.sets.get(key) ?? NOTHING;
  }

  keys(): Iterable<string> {
    return this.sets.keys();
  }

  toggle(key: string, value: T, isPresent: boolean): void {
    const set = this.sets.get(key);
    if (isPresent && set) set.add(value);
    else if (isPresent) this.sets.set(key, new Set([value]));
    else if (set?.delete(value) && set.size === 0) this.sets.delete(key);
  }
}
