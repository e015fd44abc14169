// Small enough that parsing one page is a short pause.
const SMALLEST = 100;
const LARGEST = 1000;
const PAGES_WANTED = 100;

/**
 * For each page, an API server walks all the objects that follow it, so pages of one size would cost it the square of
 * their number. `knownObjects` is as many as the list is known to have so far.
 */
export function pageSizeFor(knownObjects: number): number {
  return Math.min(LARGEST, Math.max(SMALLEST, Math.ceil(knownObjects / PAGES_WANTED)));
}
