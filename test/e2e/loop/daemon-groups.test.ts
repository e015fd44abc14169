import assert from 'node:assert/strict';
import {
  concurrently,
  eventually,
  node,
  pod,
  PATIENT_WEBHOOK,
  quota,
  useCluster,
  vpa,
  workload,
} from '../../support/index.ts';
import { untilSeen } from '../admission/probes.ts';
import { addressedTo, conditionBecomes } from '../recommender/status.ts';
import { on, pool } from '../updater/scene.ts';

const LABEL = 'snug.vpa/size-by-node-label';

describe('a DaemonSet that is sized by node group', function () {
  this.timeout(150_000);
  const cluster = useCluster();
  const startRecommender = (name: string) =>
    cluster.start('recommender', [`--recommender-name=${name}`, '--time-scale=1440']);
  before(() => Promise.all([cluster.start('updater'), cluster.start('admission', [PATIENT_WEBHOOK])]));

  const podOn = async (ns, nodeName) => (await ns.pods('web')).find(({ spec }) => spec.nodeName === nodeName);
  const labelNode = (name, labels) => cluster.api.patch('Node', name, { metadata: { labels } });
  const groupsOf = async (ns) => {
    const { label, groups = [] } = (await ns.get('VPA', 'web')).status?.nodeGroups ?? {};
    const cpus = groups.map(({ value, containerRecommendations: [{ target }] }) => `${value} ${target.cpu}`);
    return `${label}: ${cpus.join(', ')}`;
  };
  const groupsBecome = (ns, expected) => eventually(async () => assert.equal(await groupsOf(ns), expected));

  /** The pods have their sizes, and there are hours of history, by which a new group then trails. */
  const untilSeasoned = (ns) =>
    eventually(async () => {
      assert.deepEqual((await ns.requests('web')).map(({ cpu }): string => cpu).sort(), ['25m', '920m']);
      return (await ns.get('VerticalPodAutoscalerCheckpoint', 'web-app')).status.totalSamplesCount > 500;
    });

  /** One daemon uses 800m on a large node, and one is idle on a small one. */
  async function open(name: string, mode: string) {
    await cluster.api.create(node(`${name}-large`, pool(name, '16')), node(`${name}-small`, pool(name, '2')));
    for (const size of ['large', 'small']) await labelNode(`${name}-${size}`, { size });
    const ns = await cluster.namespace();
    await ns.create(workload('DaemonSet', 'web', { podSpec: on(name) }));
    await ns.readyPods('web', 2);
    await ns.setUsage((await podOn(ns, `${name}-large`)).metadata.name, { cpu: '800m' });
    const annotations = { [LABEL]: 'size' };
    await ns.create(vpa('web', { mode, target: { kind: 'DaemonSet' }, annotations, ...addressedTo(name) }));
    const recommender = await startRecommender(name);
    await groupsBecome(ns, 'size: large 920m, small 25m');
    return { ns, recommender };
  }

  concurrently({
    async 'leaves room on a new node for the daemons that come after it'() {
      await cluster.api.create(node('crowd-large', pool('crowd', '16')));
      const ns = await cluster.namespace();
      // Its quota holds its second pod back, so that it is sure to come later.
      const later = await cluster.namespace();
      await later.create(quota({ pods: '1' }), workload('DaemonSet', 'logs', { podSpec: on('crowd') }));
      await later.readyPods('logs', 1);
      await ns.create(
        workload('DaemonSet', 'web', { podSpec: on('crowd') }),
        vpa('web', { mode: 'Initial', target: { kind: 'DaemonSet' } }),
      );
      await ns.recommend('web', { target: { cpu: '3' } });
      await untilSeen(cluster, ns, 'web');

      await cluster.api.create(node('crowd-small', pool('crowd', '2')));
      await ns.readyPods('web', 2);
      assert.equal((await podOn(ns, 'crowd-small')).spec.containers[0].resources.requests.cpu, '1900m');
    },

    async 'keeps its groups through a slip in the label and a restart, until a node has that label'() {
      const { ns, recommender } = await open('slip', 'Off');
      await ns.patch('VPA', 'web', { metadata: { annotations: { [LABEL]: 'Size' } } });
      const { message } = await conditionBecomes(ns, 'ConfigIgnored', 'SettingIgnored');
      assert.match(message, /names "Size", which no node has, so the groups of "size" stay/);
      await recommender.stop();
      await ns.patch('VPA', 'web/status', { status: { conditions: null } });
      await startRecommender('slip');
      await conditionBecomes(ns, 'ConfigIgnored', 'SettingIgnored');
      assert.equal(await groupsOf(ns), 'size: large 920m, small 25m');

      await labelNode('slip-large', { Size: 'all' });
      await groupsBecome(ns, 'Size: all 920m');
      await conditionBecomes(ns, 'ConfigIgnored', undefined);
    },

    async 'replaces no pod for a new value of the label, or a new label'() {
      const { ns } = await open('moved', 'Recreate');
      await untilSeasoned(ns);
      const namesOfPods = async () => (await ns.readyPods('web')).map(({ metadata }) => metadata.name);
      const before = await namesOfPods();
      await labelNode('moved-small', { size: 'tiny', kind: 'few' });
      await labelNode('moved-large', { kind: 'many' });
      await eventually(async () => assert.match(await groupsOf(ns), /tiny 25m/));
      await ns.patch('VPA', 'web', { metadata: { annotations: { [LABEL]: 'kind' } } });
      await groupsBecome(ns, 'kind: few 25m, many 920m');
      await conditionBecomes(ns, 'Settled', 'UpToDate');
      assert.deepEqual(await namesOfPods(), before);
    },

    async 'gets a pod running whose new group is held at a size that its node has no room for'() {
      const { ns } = await open('full', 'Recreate');
      await untilSeasoned(ns);
      // The new pod would otherwise take on the usage of the one that was evicted last.
      await ns.patch('VPA', 'web', { metadata: { annotations: { 'snug.vpa/inherited-usage': null } } });
      await cluster.api.create(
        node('full-tiny', { ...pool('full', '2'), labels: { pool: 'full', size: 'tiny' } }),
      );
      await eventually(async () => assert.match(await groupsOf(ns), /tiny 920m/));
      const { name } = (await podOn(ns, 'full-tiny')).metadata;
      const podSpec = { ...on('full'), nodeName: 'full-tiny' };
      await ns.create(pod('filler', { requests: { cpu: '1500m' }, podSpec }));
      await ns.delete('Pod', name);
      await eventually(async () => {
        const placed = await podOn(ns, 'full-tiny');
        assert.ok(placed, `${await groupsOf(ns)}; ${JSON.stringify(await ns.condition('web', 'Settled'))}`);
        const { metadata, spec } = placed;
        assert.notEqual(metadata.name, name);
        assert.equal(spec.containers[0].resources.requests.cpu, '25m');
      });
    },
  });
});
