// The long chaos run, with default leases: `npm run bench:chaos -- --laps 5 --seed 7`.
import { parseArgs } from 'node:util';
import { max, median } from 'simple-statistics';
import { ChaosRun, type Round } from '../test/chaos/chaos-run.ts';
import { schedule } from '../test/chaos/schedule.ts';
import { printTable, seconds } from './support/output.ts';
import { withCluster } from './support/with-cluster.ts';

const { values } = parseArgs({
  options: { laps: { type: 'string', default: '5' }, seed: { type: 'string', default: '1' } },
});

await withCluster({}, async (cluster, signal) => {
  const run = new ChaosRun(cluster);
  await run.start(signal);
  const rounds: Round[] = [];
  for (const { fault, evictionsFirst } of schedule(Number(values.seed), Number(values.laps))) {
    rounds.push(await run.round(fault, evictionsFirst));
    console.error(JSON.stringify(rounds.at(-1)));
  }

  const rows = [...new Set(rounds.map(({ fault }) => fault))].sort().map((fault) => {
    const own = rounds.filter((round) => round.fault === fault);
    const resumedMs = own.map(({ resumedAfterMs }) => resumedAfterMs);
    const total = (count: (round: Round) => number): number =>
      own.reduce((sum, round) => sum + count(round), 0);
    return [
      fault,
      seconds(median(resumedMs)),
      seconds(max(resumedMs)),
      total((round) => round.evictions),
      total((round) => round.missedPods),
      total((round) => round.violations.length),
    ];
  });
  printTable(['Fault', 'Work resumes, median', 'slowest', 'Evictions', 'Pods missed', 'Violations'], rows);
  const { creationsMs } = run.witness;
  console.log(`The slowest of ${creationsMs.length} pod creations took ${seconds(max(creationsMs))}.`);
  if (rounds.some(({ violations }) => violations.length > 0)) process.exitCode = 1;
});
process.exit();
