import { RESOURCES, type Amounts } from '@snug/core/units';
import { TRACKS, type SeriesView, type Track } from '../views.ts';

export type Reading = Record<Track, Amounts>;

// A point is its time and then one value for each resource and track, NaN where there is none.
const POINT_LENGTH = 1 + RESOURCES.length * TRACKS.length;
const USAGE_COLUMNS = RESOURCES.map((_, index) => 1 + index * TRACKS.length + TRACKS.indexOf('usage'));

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
    if (this.points.length > mostPoints) this.thin();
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

  /** Joins the older half in pairs. A pair keeps its higher usage, since peaks are what sizes a pod. */
  private thin(): void {
    const older = this.points.splice(0, 2 * Math.floor(this.points.length / 4));
    const joined = older.flatMap((point, index) => {
      if (index % 2 === 1) return [];
      const next = older[index + 1] ?? point;
      return [
        point.map((value, at) => (USAGE_COLUMNS.includes(at) ? higher(value, next[at] ?? value) : value)),
      ];
    });
    this.points.unshift(...joined);
  }
}

/** NaN only where neither has a value. */
function higher(one: number, other: number): number {
  return Number.isNaN(one) || other > one ? other : one;
}
