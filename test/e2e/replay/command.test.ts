import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import {
  eventually,
  FETCH_TOOLS_TIMEOUT_MS,
  freePort,
  repositoryPath,
  SNUG,
  snug,
} from '../../support/index.ts';
import { launchBrowser } from '../inspect/browser.ts';
import { startPrometheus } from '../recommender/stand-ins.ts';

const EXAMPLES = repositoryPath('deploy', 'examples', 'traces');
const EXAMPLE = join(EXAMPLES, 'job-3228839619.csv.gz');

describe('snug replay', function () {
  this.timeout(150_000);
  let folder;
  before(() => (folder = mkdtempSync(join(tmpdir(), 'snug-replay-'))));
  after(() => rmSync(folder, { recursive: true }));
  const saved = (name, text) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const exampleText = () => gunzipSync(readFileSync(EXAMPLE)).toString();

  it('prints both strategies for each series and for the source', async () => {
    const { code, stdout, stderr } = await snug(['replay', EXAMPLES]);
    assert.deepEqual([code, stderr], [0, '']);
    assert.match(
      stdout,
      /^job-3228839619\.csv\.gz +classic +0\.\d{3} .*\n +adaptive +0\.\d{3} .*\n +difference +-\d+%/m,
    );
    assert.match(stdout, /^traces \(3 series\) +classic/m);
  });

  it("gives a spreadsheet's copy the same JSON, and carries on past a file that it cannot read", async () => {
    const copy = saved(
      'copy.csv',
      `\ufeffExport\r\n${exampleText().replaceAll(',', ';').replaceAll('.', ',').replaceAll('\n', '\r\n')}`,
    );
    const bad = saved('bad.csv', 'timestamp,cpu_cores,memory_bytes\n01/02/2025,1,1Gi\n');
    const flags = ['--json', '--strategy=adaptive', '--mode=recreate', '--round-cpu-millicores=500'];
    const { code, stdout, stderr } = await snug(['replay', bad, EXAMPLE, copy, ...flags]);
    assert.equal(code, 1);
    assert.match(stderr, /bad\.csv: line 2: "01\/02\/2025" is ambiguous/);
    const [original, copied, ...others] = JSON.parse(stdout).series;
    assert.deepEqual([original.name, original.strategy, others], ['job-3228839619.csv.gz', 'adaptive', []]);
    assert.deepEqual({ ...copied, name: original.name, source: original.source }, original);
    assert.equal(original.changes[0].timestamp, 1304290800);
    assert.ok(
      original.changes.every(({ cpu_cores: cores, action }) => cores % 0.5 === 0 && action !== 'resize'),
    );
  });

  it('carries on past a path that is not there, and tells files of one name apart', async () => {
    const twin = saved('job-3228839619.csv.gz', readFileSync(EXAMPLE));
    const page = saved('page.out', '<!doctype html>');
    const { code, stdout, stderr } = await snug([
      'replay',
      join(folder, 'absent'),
      EXAMPLE,
      twin,
      '--html',
      page,
    ]);
    assert.equal(code, 1);
    assert.match(stderr, /absent: no such file or folder\nWrote /);
    assert.match(stdout, /^traces\/job-3228839619\.csv\.gz +classic/m);
  });

  it('fails when its output cannot be written', async () => {
    const readOnly = openSync(saved('locked.json', ''), 'r');
    const child = spawn(process.execPath, [SNUG, 'replay', '--json', EXAMPLE], {
      stdio: ['ignore', readOnly, 'pipe'],
    });
    closeSync(readOnly);
    const [stderr, [code]] = await Promise.all([readText(child.stderr), once(child, 'exit')]);
    assert.match(stderr, /^Cannot write the output/);
    assert.equal(code, 1);
  });

  it('exits with 2 without an input, and rather than write a page over one', async () => {
    const results = await Promise.all([
      snug(['replay']),
      snug(['replay', '--html', saved('a.csv', 'x'), EXAMPLE]),
      snug(['replay', '--html', saved('top.log', 'x'), EXAMPLE]),
    ]);
    assert.deepEqual(
      results.map(({ code }) => code),
      [2, 2, 2],
    );
  });

  it('writes a page that plots each series, loads nothing, and keeps names as text', async function () {
    const browser = await launchBrowser();
    if (!browser) return this.skip();
    try {
      const [name, path] = ['<img src=x> & <!--<script>.csv', join(folder, 'page.html')];
      assert.equal((await snug(['replay', EXAMPLE, saved(name, exampleText()), '--html', path])).code, 0);
      const page = await browser.newPage();
      const seen = [];
      page.on('request', (request) => seen.push(request.url()));
      page.on('pageerror', (error) => seen.push(error.message));
      await page.goto(pathToFileURL(path).href);
      await page.selectOption('select', { index: 1 });
      assert.ok((await page.inputValue('select')).endsWith(name));
      assert.match(await page.innerText('#scores'), /adaptive\s+0\.\d{3}/);
      await page.locator('.u-over').first().hover();
      await eventually(async () =>
        assert.match(await page.locator('.u-legend').last().innerText(), /adaptive\s*[\d.]+Gi/),
      );
      assert.deepEqual(seen, [pathToFileURL(path).href]);
    } finally {
      await browser.close();
    }
  });

  describe('from Prometheus', () => {
    let prometheus, address;
    const replay = (workload, ...flags) =>
      snug([
        'replay',
        '--json',
        '--prometheus-address',
        address,
        '-n',
        'shop',
        '--workload',
        workload,
        '--history-length=30m',
        '--warm-up=10m',
        ...flags,
      ]);

    before(async function () {
      this.timeout(FETCH_TOOLS_TIMEOUT_MS);
      const nowMs = Date.now();
      const run = (pod, cores, mebibytes, { from = 0, minutes = 50, more = '' } = {}) =>
        Array.from({ length: minutes + 1 }, (_, minute) => {
          const labels = `{namespace="shop",pod="${pod}",container="app"${more}}`;
          const timeMs = nowMs - (50 - from - minute) * 60_000;
          return (
            `container_cpu_usage_seconds_total${labels} ${cores * 60 * minute} ${timeMs}\n` +
            `container_memory_working_set_bytes${labels} ${mebibytes * 2 ** 20} ${timeMs}\n`
          );
        }).join('');
      const lines = [
        run('web-0', 0.8, 100),
        run('web-1', 0.1, 380),
        run('web-ui-0', 30, 9000),
        run('etl-29012345-x2x4z', 0.8, 380, { from: 30, minutes: 2 }),
        ...[0, 10, 20, 30, 40].map((from) =>
          run('flaky-0', 0.8, 380, { from, minutes: 10, more: `,id="${from}"` }),
        ),
        ...['cpu00', 'cpu01'].map((cpu) => run('cores-0', 0.4, 380, { more: `,cpu="${cpu}"` })),
        run('pair-0', 0.8, 380),
        run('pair-0', 0.8, 380, { from: 30, minutes: 0 }).replaceAll('"app"', '"brief"'),
        run('twin-0', 0.8, 380, { more: ',cluster="staging"' }),
        run('twin-0', 4, 6000, { more: ',cluster="prod"' }),
      ];
      const port = await freePort();
      address = `http://127.0.0.1:${port}`;
      prometheus = await startPrometheus(folder, port, lines.join(''));
      await prometheus.untilScraped(lines.length);
    });
    after(() => prometheus?.close());

    it("replays the busiest of the workload's own replicas", async () => {
      const { stdout, stderr } = await replay('sts/web');
      assert.match(
        stderr,
        /^Warning: app: the busiest replica.* 1.8 times the mean CPU.*\n.* is scored.*\n$/,
      );
      const [{ name, source, changes, cpu_slack: slack }] = JSON.parse(stdout).series;
      assert.deepEqual(
        [source, name, changes[0].cpu_cores, changes[0].memory_bytes],
        ['shop/web', 'app', 0.92, 476450463],
      );
      assert.ok(Math.abs(slack - 120 / 920) < 0.02, `slack is ${slack}`);
    });

    for (const [name, workload, ...flags] of [
      ['a Job that is shorter than a step', 'cronjob/etl', '--history-resolution=15m'],
      ['a container that restarts within each step', 'sts/flaky', '--history-resolution=15m'],
      ['a counter for each core', 'sts/cores'],
      ['one of two clusters', 'sts/twin', '--prometheus-label-filter=cluster=staging'],
    ]) {
      it(`reads the usage of ${name}`, async () => {
        const [{ changes }] = JSON.parse((await replay(workload, ...flags)).stdout).series;
        assert.deepEqual([changes[0].cpu_cores, changes[0].memory_bytes], [0.92, 476450463]);
      });
    }

    it('names a container that it leaves out', async () => {
      assert.match((await replay('sts/pair')).stderr, /brief: left out/);
    });

    it('warns of a history that mixes clusters', async () => {
      assert.match((await replay('sts/twin')).stderr, /mixes clusters, such as "prod" and "staging"/);
    });

    it('says what to check when there is no history', async () => {
      const { code, stderr } = await replay('deployment/web');
      assert.equal(code, 1);
      assert.match(stderr, /no CPU and memory history of Deployment shop\/web: check --namespace/);
    });
  });
});
