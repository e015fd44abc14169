import assert from 'node:assert/strict';
import { amountsOf } from '@snug/core/units';
import { concurrently, deployment, eventually, useCluster, vpa } from '../../support/index.ts';
import { launchBrowser } from './browser.ts';

const MARKUP = '<img src=x onerror=alert(1)>';

describe('looking at a running loop', function () {
  this.timeout(240_000);
  const cluster = useCluster();
  let updater;
  before(async () => {
    const flags = [
      '--time-scale=1440',
      '--leader-elect',
      '--leader-elect-lease-duration=90s',
      '--leader-elect-renew-deadline=60s',
    ];
    [updater] = await Promise.all([
      cluster.start('updater', [
        ...flags,
        '--min-replicas=3',
        '--in-recommendation-bounds-eviction-lifetime-threshold=2h',
      ]),
      cluster.start('recommender', [...flags, '--recommendation-margin-fraction=0.25']),
      cluster.start('admission'),
    ]);
  });

  const explain = async (...args) => JSON.parse((await cluster.snug(['explain', ...args, '--json'])).stdout);

  concurrently({
    async "explain reaches the status and the verdicts, with the processes' own flags"() {
      const ns = await cluster.namespace();
      await ns.create(deployment('web', { usage: { cpu: '800m', memory: '380Mi' } }), vpa('web'));
      await eventually(async () => (await ns.condition('web', 'Settled'))?.reason === 'BelowMinReplicas');
      const { containers, pods } = await eventually(async () => {
        const explanation = await explain('web', '-n', ns.name);
        assert.ok(explanation.containers[0].resources[0].histogram);
        return explanation;
      });
      const { target } = (await ns.get('VPA', 'web')).status.recommendation.containerRecommendations[0];
      const [cpu, memory] = containers[0].resources;
      assert.deepEqual(
        // A very short history also has its lower bound raised to the floor.
        cpu.steps.filter(({ label }) => label !== 'floor').map(({ label, amount }) => `${label} ${amount}`),
        ['usage 800', 'percentile 800', 'margin 1000', 'confidence 1000', 'recommended 1000'],
      );
      assert.equal(memory.steps.find(({ label }) => label === 'margin').amount, amountsOf(target).memory);
      assert.deepEqual(
        pods.map(({ reason }) => reason),
        ['BelowMinReplicas', 'BelowMinReplicas'],
      );
    },

    async 'the recommender keeps a labelled namespace enrolled, and no other'() {
      const [other, ns] = [await cluster.namespace(), await cluster.namespace()];
      await other.create(deployment('web', { replicas: 0 }));
      await ns.create(
        deployment('old', { replicas: 0 }),
        vpa('mine', { mode: 'Initial' }),
        deployment('mine', { replicas: 0 }),
      );
      await cluster.api.patch('Namespace', ns.name, { metadata: { labels: { 'snug.vpa/enroll': 'true' } } });
      const hasVpas = (...names) =>
        eventually(async () =>
          assert.deepEqual(
            (await ns.list('VPA')).map(({ metadata }) => metadata.name),
            names,
          ),
        );
      await hasVpas('mine', 'old-deployment');
      await Promise.all([ns.create(deployment('new', { replicas: 0 })), ns.delete('VPA', 'old-deployment')]);
      await hasVpas('mine', 'new-deployment', 'old-deployment');
      assert.equal((await ns.get('VPA', 'mine')).metadata.generation, 1);
      assert.deepEqual(await other.list('VPA'), []);
    },
  });

  describe('the dashboard', () => {
    let browser, page, url, ns;
    const faults = [];

    before(async function () {
      browser = await launchBrowser();
      if (!browser) this.skip();
      ns = await cluster.namespace('shop');
      await ns.create(
        deployment('cart', { replicas: 3, usage: { cpu: '100m', memory: '64Mi' } }),
        vpa('cart'),
        deployment('idle', { requests: { cpu: '4', memory: '1Gi' } }),
        vpa('idle', { mode: 'Off' }),
        deployment('lone', { replicas: 1 }),
        vpa('lone'),
        vpa('odd', { target: { name: MARKUP } }),
      );
      [, url] = await cluster.spawn(['dashboard', '--port=0', '-n', 'shop']).waitForLine(/^Dashboard: (.*)/);
      page = await browser.newPage({ colorScheme: 'dark' });
      page.setDefaultTimeout(90_000);
      page.on('pageerror', (error) => faults.push(error.message));
      page.on('console', (line) => /Content Security Policy/i.test(line.text()) && faults.push(line.text()));
      page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
    });
    afterEach(() => assert.deepEqual(faults.splice(0), []));
    after(() => browser?.close());

    const shows = (locator, text) => locator.filter({ hasText: text }).first().waitFor();
    const region = (name) => page.getByRole('region', { name, exact: true });

    it('shows waste, what is blocked, health and queues', async () => {
      await page.goto(url);
      await shows(page.locator('tbody tr').first(), /shop\/idle.*8 → 50m.*\$178\.\d\d/);
      await shows(region('What is blocked'), 'BelowMinReplicas');
      await shows(
        page.getByLabel('Health'),
        /cluster up.*recommender up.*updater up.*admission up.*Redis up/,
      );
      await shows(page.getByLabel('Jobs in each queue'), /drift \d+actions \d+receipts \d+/);
    });

    it('lets the keyboard find a workload and raise its usage, and shows the loop respond', async () => {
      await page.goto(url);
      await page.getByRole('searchbox').waitFor();
      await eventually(async () => {
        await page.keyboard.press('/');
        return (await page.locator('input:focus').count()) === 1;
      });
      await page.keyboard.type('cart');
      await shows(page.getByRole('status'), '1–1 of 1');
      await page.keyboard.press('Tab');
      await page.keyboard.press('Enter');
      await page.getByRole('slider', { name: 'CPU' }).and(page.locator('[aria-valuetext="100m"]')).waitFor();
      await page.keyboard.press('Tab');
      for (let stop = 0; stop < 8; stop++) await page.keyboard.press('ArrowRight');

      await eventually(
        async () =>
          assert.deepEqual(
            (await ns.requests('cart')).map(({ cpu }) => cpu),
            ['1', '1', '1'],
          ),
        { timeoutMs: 150_000 },
      );
      await page
        .getByRole('img', { name: /^CPU over time. Now: Usage 800m, Request 1, Target 1,/ })
        .waitFor();
      await page.getByRole('img', { name: /^CPU histogram: .*p90 800m/ }).waitFor();
      await shows(region('CPU'), 'plus a margin of 25%');
      await shows(region('Timeline').getByRole('listitem'), /EvictedPod.*cpu \S+ to 1\b/);
      const hasOrangeLine = (canvas) => {
        const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
        return data.some((red, at) => at % 4 === 0 && red > 200 && data[at + 2] < 100 && data[at + 3] > 200);
      };
      await eventually(() => page.locator('canvas').first().evaluate(hasOrangeLine));
    });

    it('keeps cluster text as text', async () => {
      await page.goto(`${url}/#/shop/odd`);
      await shows(page.locator('.facts'), `Deployment/${MARKUP}`);
      assert.equal(await page.locator('main img').count(), 0);
    });

    it("follows the system's theme until the user chooses", async () => {
      const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      await page.goto(url);
      assert.equal(await background(), 'rgb(12, 16, 21)');
      await page.getByRole('button', { name: 'Switch to the light theme' }).press('Enter');
      await page.reload();
      assert.equal(await background(), 'rgb(245, 246, 248)');
    });

    it('says when a process or Redis is down', async () => {
      await page.goto(url);
      await updater.stop();
      await cluster.redis.stop();
      await shows(page.getByLabel('Health'), /updater down.*Redis down/);
    });

    it('says when the API server is frozen, which breaks no watch', async () => {
      const pid = cluster.kwok.pidOf('kube-apiserver');
      process.kill(pid, 'SIGSTOP');
      try {
        await eventually(async () => {
          const { parts } = await (await fetch(new URL('/api/health', url))).json();
          assert.deepEqual([parts[0].name, parts[0].isUp], ['cluster', false]);
        });
      } finally {
        process.kill(pid, 'SIGCONT');
      }
    });
  });
});
