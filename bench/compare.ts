// Measures Snug on a fleet, and with `--peer` upstream too. docs/performance.md has the method.
import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { parseDuration } from '@snug/core/units';
import { measure, type Plan } from './compare/steps.ts';
import { printResults } from './compare/table.ts';
import { snug, upstream } from './support/contenders.ts';
import { progress } from './support/output.ts';

const { values } = parseArgs({
  options: {
    size: { type: 'string', default: '1000' },
    peer: { type: 'string' },
    quiet: { type: 'string', default: '2m' },
    window: { type: 'string', default: '3m' },
    settle: { type: 'string', default: '0' },
    'skip-replace-all': { type: 'boolean', default: false },
  },
});

const plan: Plan = {
  size: Number(values.size),
  quietMs: parseDuration(values.quiet),
  windowMs: parseDuration(values.window),
  settleMs: parseDuration(values.settle),
  replaceAll: !values['skip-replace-all'],
};
if (!Number.isInteger(plan.size) || plan.size < 10)
  throw new Error('--size is the number of VPAs: 10 or more');
if (values.peer) {
  for (const name of ['recommender', 'updater', 'admission-controller'])
    accessSync(join(values.peer, name), constants.X_OK);
}

progress('Snug');
const ours = await measure(snug, plan);
progress(JSON.stringify(ours));
if (values.peer) progress('Upstream');
// Upstream writes every object on every pass, however settled it is.
const theirs = values.peer ? await measure(upstream(values.peer), { ...plan, settleMs: 0 }) : undefined;

printResults(ours, theirs);
console.log(JSON.stringify({ plan, snug: ours, upstream: theirs }));
process.exit();
