import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { PAGES, pathOfPage } from '../../../scripts/references/pages.ts';
import { useCluster } from '../../support/index.ts';

describe('the generated reference pages', () => {
  const cluster = useCluster();

  for (const [name, generate] of Object.entries(PAGES)) {
    it(`${name}.md is what \`npm run docs\` writes`, async () => {
      assert.equal(readFileSync(pathOfPage(name), 'utf8'), await generate(cluster));
    });
  }
});
