import type { IncomingHttpHeaders } from 'node:http';

interface Recording {
  /** The list's JSON up to its metadata, such as `{"kind":"PodList"`. */
  opening: string;
  resourceVersion: string;
  items: string[];
}

/** Gives the body of a list, or undefined for a kind that is not served. */
export type ReadList = (path: string, accept: string | undefined) => Promise<string | undefined>;

/** Serves lists page by page from a copy, which costs the API server nothing. */
export class RecordedLists {
  /** The `accept` header, by the path and selectors of each list that has been asked for. */
  private readonly seen = new Map<string, string | undefined>();
  private readonly recordings = new Map<string, Recording>();

  async record(read: ReadList): Promise<void> {
    for (const [path, accept] of this.seen) {
      const body = await read(path, accept);
      if (body === undefined) continue;
      const { metadata, items, ...rest } = JSON.parse(body);
      this.recordings.set(path, {
        opening: JSON.stringify(rest).slice(0, -1),
        resourceVersion: metadata.resourceVersion,
        items: (items ?? []).map((item: object) => JSON.stringify(item)),
      });
    }
  }

  forget(): void {
    this.recordings.clear();
  }

  /** The page that the URL asks for, if its list is recorded. */
  page(url: string, { accept }: IncomingHttpHeaders): string | undefined {
    const { pathname, searchParams: query } = new URL(url, 'https://127.0.0.1');
    const [start, limit] = [Number(query.get('continue')), Number(query.get('limit'))];
    for (const name of ['continue', 'limit']) query.delete(name);
    const path = `${pathname}?${query.toString()}`;
    this.seen.set(path, accept);
    const recording = this.recordings.get(path);
    if (!recording) return undefined;
    const { opening, resourceVersion, items } = recording;
    const remainingItemCount = items.length - start - limit;
    const next = remainingItemCount > 0 && { continue: String(start + limit), remainingItemCount };
    const metadata = JSON.stringify({ resourceVersion, ...next });
    return `${opening},"metadata":${metadata},"items":[${items.slice(start, start + limit).join()}]}`;
  }
}
