import { RESOURCES, type Amounts } from '@snug/core/units';
import { TRACKS, type SeriesView, type Track } from '../views.ts';

export type Reading = Record<Track, Amounts>;

// A point is its time and then one value for each resource and track, NaN where there is none.
const POINT_LENGTH = 1 + RESOURCES.length * TRACKS.length;

/** One container's readings since the dashboard started: only the changes, and more coarsely as they age. */
export class History {
  private points: number[][] = [];

  record(reading: Reading, nowMs: number, mostPoints: number): void {
    const values = RESOURCES.flatMap((resource) =>
      TRACKS.map((track) => reading[track][resource] ?? Number.NaN),
    );
    const last = this.points.at(-1);
    if (last && values.every((value, index) => Object.is(value, last[index + 1]))) return;
    this.points.push([Math.max(nowMs / 1000, last?.[0] ?? 0), ...values]);
    while (this.points.length > mostPoints) this.thin();
  }

  view(nowMs: number): SeriesView {
    const last = this.points.at(-1);
    const points = last ? [...this.points, last.with(0, Math.max(nowMs / 1000, last[0] ?? 0))] : [];
    const column = (index: number): (number | null)[] =>
      points.map((point) => (Number.isNaN(point[index]) ? null : (point[index] ?? null)));
    const tracksFrom = (first: number): SeriesView['cpu'] =>
      Object.fromEntries(TRACKS.map((track, index) => [track, column(first + index)])) as SeriesView['cpu'];
    return {
      seconds: points.map(([seconds = 0]) => seconds),
      cpu: tracksFrom(1),
      memory: tracksFrom(POINT_LENGTH - TRACKS.length),
    };
  }

  /** Joins the two older points that span the least time. They keep the higher values, since peaks size a pod. */
  private thin(): void {
    const { points } = this;
    const spanOf = (index: number): number =>
      (points[index + 2]?.[0] ?? Infinity) - (points[index]?.[0] ?? 0);
    let shortest = 0;
    for (let index = 1; index + 2 <= points.length / 2; index++)
      if (spanOf(index) < spanOf(shortest)) shortest = index;
    const [first = [], second = []] = points.slice(shortest, shortest + 2);
    const joined = first.map((value, column) =>
      column === 0 ? value : higher(value, second[column] ?? value),
    );
    points.splice(shortest, 2, joined);
  }
}

/** NaN only where neither has a value. */
function higher(one: number, other: number): number {
  return Number.isNaN(one) || other > one ? other : one;
}
