import { pause, within } from '@snug/runtime';

const REST_PER_WORK = 5;
const LONGEST_REST_MS = 100;
// A page that takes longer is waiting for the API server, and holds up the other lists no further.
const LONGEST_TURN_MS = 1000;

/** Fetches the pages of all lists one at a time, and rests after each page during which a review came. */
export class RelistPace {
  private turns: Promise<unknown> = Promise.resolve();
  private reviews = 0;

  noteReview(): void {
    this.reviews++;
  }

  async run<T>(fetchPage: () => Promise<T>): Promise<T> {
    const turn = this.turns.then(() => {
      const page = fetchPage();
      return { page, rested: this.restAfter(page) };
    });
    this.turns = turn.then(({ rested }) => rested);
    return (await turn).page;
  }

  private async restAfter(page: Promise<unknown>): Promise<void> {
    const [startedMs, reviewsBefore] = [performance.now(), this.reviews];
    await within(LONGEST_TURN_MS, Promise.allSettled([page]));
    if (this.reviews > reviewsBefore)
      await pause(Math.min(LONGEST_REST_MS, REST_PER_WORK * (performance.now() - startedMs)));
  }
}
