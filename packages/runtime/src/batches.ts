import { within } from './timers.ts';

/**
 * Lets callers share one piece of work. The first goes at once; those that come meanwhile go together when it ends,
 * or after `longestWaitMs`. So work always starts after each of its callers asked.
 */
export function inBatches<Item, Result>(
  longestWaitMs: number,
  work: (items: Item[]) => Promise<Result>,
): (item: Item) => Promise<Result> {
  let latest: Promise<unknown> = Promise.resolve();
  let open: { items: Item[]; result: Promise<Result> } | undefined;
  return (item) => {
    if (!open) {
      const items: Item[] = [];
      const result = within(longestWaitMs, latest).then(() => {
        open = undefined;
        return work(items);
      });
      open = { items, result };
      latest = result.catch(() => {});
    }
    open.items.push(item);
    return open.result;
  };
}
