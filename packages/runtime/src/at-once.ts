/** Works through the items in order, `limit` at a time. Rejects with the first failure; the others go on. */
export async function forEachAtOnce<T>(
  items: Iterable<T>,
  limit: number,
  work: (item: T, index: number) => Promise<unknown>,
): Promise<void> {
  // The loops share one iterator, so each item is taken once.
  const entries = [...items].entries();
  const loop = async (): Promise<void> => {
    for (const [index, item] of entries) await work(item, index);
  };
  await Promise.all(Array.from({ length: limit }, loop));
}
