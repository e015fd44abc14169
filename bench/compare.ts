// Measures Snug on a fleet, and with `--peer` upstream too. docs/performance.md has the method.
import { parseArgs } from 'node:util';
import { parseDuration } from '@snug/core/units';
import { measure, type Plan } from './compare/steps.ts';
import { printResults } from './compare/table.ts';
import { snug, upstream } from './support/contenders.ts';
import { PODS_PER_WORKLOAD } from './support/fleet.ts';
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
const peer = values.peer ? upstream(values.peer) : undefined;

progress('Snug');
const ours = await measure(snug, plan);
progress(JSON.stringify(ours));
if (peer) progress('Upstream');
// Upstream writes every object on every pass, however settled it is.
const theirs = peer && (await measure(peer, { ...plan, settleMs: 0 }));

const settled = ours.settled && theirs?.window;
printResults(ours, theirs && { ...theirs, settled });
console.log(JSON.stringify({ plan, snug: ours, upstream: theirs }));
const hasEvictedTwice = (ours.evictions ?? 0) > plan.size * PODS_PER_WORKLOAD;
if (ours.outages) progress('Snug left a workload without a Ready pod, or the watch missed an eviction');
if (hasEvictedTwice) progress('Snug evicted more pods than there are');
process.exit(ours.outages || hasEvictedTwice ? 1 : 0);
