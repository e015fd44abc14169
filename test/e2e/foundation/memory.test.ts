import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { repositoryPath, useCluster } from '../../support/index.ts';

// Node 24 starts with 4 MiB, and may double that before the first line of Snug runs.
const MOST_YOUNG_BYTES = 8 * 2 ** 20;

describe("a role's memory", () => {
  const cluster = useCluster();

  for (const name of ['recommender', 'updater', 'admission'] as const) {
    it(`has a young generation that did not grow while ${name} started`, async () => {
      const role = await cluster.start(name);
      const bytes = await role.metric('nodejs_heap_space_size_total_bytes', { space: 'new' });
      assert.ok(bytes > 0 && bytes <= MOST_YOUNG_BYTES, `${bytes} bytes`);
    });
  }

  it('holds no WebSocket client from an import of node:http', () => {
    const chunks = readdirSync(repositoryPath('dist')).filter((file) => file.endsWith('.js'));
    const matching = (pattern) =>
      chunks.filter((file) => pattern.test(readFileSync(repositoryPath(`dist/${file}`), 'utf8')));
    assert.notDeepEqual(matching(/from\s*"node:https"/), []);
    assert.deepEqual(matching(/from\s*"(node:)?http"/), []);
  });
});
