import { writeFileSync } from 'node:fs';
import { TestCluster } from '../../test/support/index.ts';
import { PAGES, pathOfPage } from './pages.ts';

const cluster = await new TestCluster().open();
try {
  for (const [name, generate] of Object.entries(PAGES))
    writeFileSync(pathOfPage(name), await generate(cluster));
} finally {
  await cluster.close();
}
process.exit();
