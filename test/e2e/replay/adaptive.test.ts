import assert from 'node:assert/strict';
import { amountsOf, MIB } from '@snug/core/units';
import { deployment, eventually, useCluster, vpa } from '../../support/index.ts';
import { BUSY, BUSY_USAGE, targetsBecome } from '../recommender/status.ts';

// A model day in ten seconds.
const TIME_SCALE = '--time-scale=8640';

describe('the adaptive strategy in the live loop', function () {
  this.timeout(180_000);
  const cluster = useCluster({ kubelet: true });
  let ns, recommender, podUids;

  const uids = async () => (await ns.readyPods('web')).map(({ metadata }) => metadata.uid);
  const requestsComeWithin = (ranges) =>
    eventually(async () => {
      for (const requests of await ns.requests('web')) {
        for (const [resource, [least, most]] of Object.entries(ranges)) {
          const amount = amountsOf(requests)[resource];
          assert.ok(amount >= least && amount <= most, `${resource} is ${requests[resource]}`);
        }
      }
    });
  const storedStates = async () => {
    const checkpoints = await ns.list('VerticalPodAutoscalerCheckpoint');
    const stateOf = ({ metadata }) => JSON.parse(metadata.annotations['snug.vpa/state']).strategy?.state;
    return Object.fromEntries(
      checkpoints.map((checkpoint) => [checkpoint.spec.vpaObjectName, stateOf(checkpoint)]),
    );
  };

  before(async () => {
    ns = await cluster.namespace();
    const pods = { requests: { cpu: '100m', memory: '100Mi' }, usage: BUSY_USAGE };
    const mode = 'InPlaceOrRecreate';
    await ns.create(deployment('web', pods), deployment('twin', pods));
    podUids = await uids();
    await ns.create(
      vpa('web', { mode, annotations: { 'snug.vpa/strategy': 'adaptive' } }),
      vpa('twin', { mode }),
    );
    [recommender] = await Promise.all([
      cluster.start('recommender', [TIME_SCALE]),
      cluster.start('updater', [TIME_SCALE]),
      cluster.start('admission'),
    ]);
  });

  it('resizes the pods in place to less than classic gives their twins', async () => {
    await requestsComeWithin({ cpu: [801, 900], memory: [400 * MIB, 430 * MIB] });
    await targetsBecome(ns, { app: BUSY }, 'twin');
    assert.deepEqual(await uids(), podUids);
  });

  it('has explain say which model leads', async () => {
    await eventually(async () => {
      const { stdout } = await cluster.snug(['explain', 'web', '-n', ns.name]);
      assert.match(stdout.replace(/\s+/g, ' '), /adaptive: model [\w-]+ leads/);
    });
  });

  it('keeps its state over a restart, takes the flag as a default, and follows a new load', async () => {
    await recommender.stop();
    const before = await storedStates();
    assert.equal(before.twin, undefined);
    recommender = await cluster.start('recommender', [TIME_SCALE, '--strategy=adaptive']);
    for (const { metadata } of await ns.readyPods('web'))
      await ns.setUsage(metadata.name, { cpu: '2', memory: '1Gi' });
    await requestsComeWithin({ cpu: [2000, 10_000], memory: [1024 * MIB, 1500 * MIB] });
    assert.deepEqual(await uids(), podUids);

    await recommender.stop();
    const after = await storedStates();
    // It has seen more than the restarted process can have, which the twin's count shows.
    assert.ok(
      after.web.ensemble.slotsSeen - after.twin.ensemble.slotsSeen > before.web.ensemble.slotsSeen / 2,
      'what it had learnt is forgotten',
    );
    assert.ok(after.twin.ensemble.slotsSeen > 0);
  });

  it("has report warn that a patch holds this hour's CPU, however the strategy was chosen", async () => {
    const { stderr } = await cluster.snug(['report', '-n', ns.name, '-o', 'yaml']);
    assert.deepEqual(stderr.match(/\w+(?= in \S+ gets the CPU of this hour)/g), ['twin', 'web']);
  });
});

describe('the adaptive strategy, when pods come to a node that cannot resize', function () {
  this.timeout(180_000);
  const cluster = useCluster();

  it('leaves CPU to classic once the wait for their first status is over', async () => {
    const ns = await cluster.namespace();
    const [kubelet] = await Promise.all([
      cluster.start('kubelet'),
      cluster.start('recommender', [TIME_SCALE, '--strategy=adaptive']),
    ]);
    await ns.create(
      deployment('web', { requests: { cpu: '100m' }, usage: BUSY_USAGE }),
      vpa('web', {
        mode: 'InPlaceOrRecreate',
        containerPolicies: [{ containerName: '*', controlledResources: ['cpu'] }],
      }),
    );
    const cpuBecomes = (cpu) =>
      eventually(async () => {
        const { status } = await ns.get('VerticalPodAutoscaler', 'web');
        assert.equal(status.recommendation.containerRecommendations[0].target.cpu, cpu);
      });
    await cpuBecomes('816m');
    await kubelet.stop();
    for (const { metadata } of await ns.pods('web')) await ns.delete('Pod', metadata.name);
    await cpuBecomes('920m');
  });
});
