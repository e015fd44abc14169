import { pause, within } from '@snug/runtime';

const REST_PER_WORK = 5;
const HURRIED_REST_PER_WORK = 1;
const LONGEST_REST_MS = 100;
// A page that takes longer is waiting for the API server, and holds up the other lists no further.
const LONGEST_TURN_MS = 1000;
// A review waits while a page is parsed, and a hundred pods take several milliseconds.
// docs/performance.md has what small pages cost the API server.
const BUSY_PAGE_SIZE = 20;
const BUSY_FOR_MS = 100;

/** Fetches the pages of all lists one at a time, and rests after each page during which a review came. */
export class RelistPace {
  private turns: Promise<unknown> = Promise.resolve();
  private reviewedAtMs = -Infinity;

  noteReview(): void {
    this.reviewedAtMs = performance.now();
  }

  /** Small while reviews keep coming, and otherwise the usual. */
  get pageSize(): number | undefined {
    return performance.now() - this.reviewedAtMs < BUSY_FOR_MS ? BUSY_PAGE_SIZE : undefined;
  }

  async run<T>(fetchPage: () => Promise<T>, isHurried = false): Promise<T> {
    const turn = this.turns.then(() => {
      const page = fetchPage();
      return { page, rested: this.restAfter(page, isHurried ? HURRIED_REST_PER_WORK : REST_PER_WORK) };
    });
    this.turns = turn.then(({ rested }) => rested);
    return (await turn).page;
  }

  private async restAfter(page: Promise<unknown>, restPerWork: number): Promise<void> {
    const startedMs = performance.now();
    await within(LONGEST_TURN_MS, Promise.allSettled([page]));
    if (this.reviewedAtMs >= startedMs)
      await pause(Math.min(LONGEST_REST_MS, restPerWork * (performance.now() - startedMs)));
  }
}
