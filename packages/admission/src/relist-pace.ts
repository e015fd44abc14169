import { pause, within } from '@snug/runtime';

const REST_PER_WORK = 5;
const HURRIED_REST_PER_WORK = 1;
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

  async run<T>(fetchPage: () => Promise<T>, isHurried = false): Promise<T> {
    const turn = this.turns.then(() => {
      const page = fetchPage();
      return { page, rested: this.restAfter(page, isHurried ? HURRIED_REST_PER_WORK : REST_PER_WORK) };
    });
    this.turns = turn.then(({ rested }) => rested);
    return (await turn).page;
  }

  private async restAfter(page: Promise<unknown>, restPerWork: number): Promise<void> {
    const [startedMs, reviewsBefore] = [performance.now(), this.reviews];
    await within(LONGEST_TURN_MS, Promise.allSettled([page]));
    if (this.reviews > reviewsBefore)
      await pause(Math.min(LONGEST_REST_MS, restPerWork * (performance.now() - startedMs)));
  }
}
