// Times the README's scenario: `npm run bench:scenario -- --idle 120`.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { observer, PodHistory } from '../test/loop/pod-history.ts';
import {
  bothRequest,
  bothRequestLessThan,
  createNginx,
  FLOOR,
  RAISED_SIZE,
  RAISED_USAGE,
  replaceAnnotations,
  startRoles,
  targetBecomes,
} from '../test/loop/scenario.ts';
import type { Namespace } from '../test/support/index.ts';
import { elapsedMs, printTable, progress, seconds } from './support/output.ts';
import { withCluster } from './support/with-cluster.ts';

const STAYS_FOR_MS = 60_000;
const { values } = parseArgs({ options: { idle: { type: 'string', default: '60' } } });
const rows: (string | number)[][] = [];

await withCluster({}, async (cluster) => {
  progress('Default flags');
  const namespace = await createNginx(cluster);
  const startMs = await elapsedMs(Promise.all([startRoles(cluster), bothRequest(namespace, FLOOR)]));
  await namespace.readyPods('nginx');
  const memory = { memory: RAISED_SIZE.memory };
  const memoryMs = await elapsedMs(
    replaceAnnotations(namespace, RAISED_USAGE).then(() => targetBecomes(namespace, memory)),
  );
  rows.push(
    ['Start of the processes, until both pods request 25m', seconds(startMs)],
    ['Patch, until the memory target follows', seconds(memoryMs)],
  );
});

await withCluster({}, async (cluster, signal) => {
  const history = new PodHistory(observer(cluster, signal));
  const [both, one] = [await createNginx(cluster), await createNginx(cluster)];
  const departures = ({ name }: Namespace): number => history.departuresOf(`${name}/nginx`).length;
  await startRoles(cluster, ['--time-scale=1440']);
  await Promise.all([bothRequest(both, FLOOR), bothRequest(one, FLOOR)]);
  progress(`Time scale 1440: idling for ${values.idle} s`);
  await sleep(Number(values.idle) * 1000);

  const before = departures(both);
  const patchedAtMs = performance.now();
  await Promise.all([replaceAnnotations(both, RAISED_USAGE), replaceAnnotations(one, RAISED_USAGE, 1)]);
  const [cpuMs, podsMs, oneMs] = await Promise.all([
    elapsedMs(targetBecomes(both, { cpu: RAISED_SIZE.cpu }), patchedAtMs),
    elapsedMs(bothRequest(both, RAISED_SIZE), patchedAtMs),
    elapsedMs(bothRequest(one, RAISED_SIZE), patchedAtMs),
  ]);
  await sleep(STAYS_FOR_MS);
  rows.push(
    ['At 1440: patch, until the CPU target is 920m', seconds(cpuMs)],
    ['At 1440: patch, until both pods have both values', seconds(podsMs)],
    ['At 1440: replacements of the two pods, up to a minute later', departures(both) - before],
    ['At 1440: the same sizes when one pod is patched', seconds(oneMs)],
  );

  progress('Lowering the usage');
  const lower = replaceAnnotations(both, { cpu: '50m', memory: '50Mi' });
  const shrinkMs = await elapsedMs(lower.then(() => bothRequestLessThan(both, RAISED_SIZE)));
  rows.push(['At 1440: lowered usage, until both pods have shrunk', seconds(shrinkMs)]);
});

printTable(['Step', 'Result'], rows);
process.exit();
