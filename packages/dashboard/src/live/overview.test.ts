import assert from 'node:assert/strict';
import { overviewOf } from './overview.ts';

describe('the overview of 5,000 workloads', () => {
  const rows = Array.from({ length: 5000 }, (_, index) => ({
    namespace: index % 2 ? 'shop' : 'workshop',
    vpa: `web-${index}`,
    target: 'Deployment/web',
    mode: 'Off',
    monthlyCost: { requested: 100, wasted: index < 120 ? 50 : 0 },
    risks: index === 7 ? ['OOM-killed'] : [],
    state: { reason: index < 3 ? 'NoRoom' : 'UpToDate', isBlocked: index < 3 },
  }));
  const report = { workloads: rows, namespaces: [], prices: {} };
  const overview = (query) => overviewOf(report, (row) => row, new URLSearchParams(query));

  it('counts each kind, and names what blocks', () => {
    const { counts, blockers } = overview('');
    assert.deepEqual(counts, { all: 5000, wasteful: 120, risk: 1, blocked: 3 });
    assert.deepEqual(
      blockers.map(({ reason, workloads }) => [reason, workloads]),
      [['NoRoom', 3]],
    );
  });

  for (const [query, matches, first, shown] of [
    ['', 5000, 'web-0', 50],
    ['page=2', 5000, 'web-50', 50],
    ['page=nonsense&filter=nonsense', 5000, 'web-0', 50],
    ['filter=wasteful&page=99', 120, 'web-100', 20],
    ['search=shop/', 2500, 'web-1', 50],
    ['search=NOROOM+workshop', 2, 'web-0', 2],
    ['search=.*', 0, undefined, 0],
  ]) {
    it(`answers "${query}" with one page`, () => {
      const view = overview(query);
      assert.deepEqual([view.matches, view.rows[0]?.vpa, view.rows.length], [matches, first, shown]);
    });
  }
});
