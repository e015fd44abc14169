import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Child, run } from '../processes/index.ts';
import { fromConda, fromGo } from './package-managers.ts';
import { fromRelease } from './release.ts';
import { linkTools, resolveTool } from './resolve.ts';

const script = (version) => `#!/bin/sh\necho widget v${version}\n`;
const sha256 = (content) => createHash('sha256').update(content).digest('hex');
const RELEASED = script('2.0.0');

describe('resolving a tool', () => {
  let root, env, server, base, files, requests, lines;

  beforeEach(async () => {
    root = mkdtempSync(join(tmpdir(), 'snug tools '));
    env = { PATH: join(root, 'path'), SNUG_CACHE_DIR: join(root, 'cache') };
    [files, requests, lines] = [{ '/widget': RELEASED }, [], []];
    server = createServer(({ url }, response) => {
      requests.push(url);
      if (url === '/moved') return void response.writeHead(302, { location: '/widget' }).end();
      if (url === '/cut')
        return void response.writeHead(200, { 'content-length': 99 }).write('#', () => response.destroy());
      response.statusCode = url in files ? 200 : 404;
      response.end(files[url]);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    base = `http://127.0.0.1:${server.address().port}`;
  });
  afterEach(() => {
    server.close().closeAllConnections();
    rmSync(root, { recursive: true });
  });

  const release = (asset = {}) =>
    fromRelease('widget', '2.0.0', { url: `${base}/widget`, sha256: sha256(RELEASED), ...asset });
  const widget = (...sources) => ({
    name: 'widget',
    oldest: '1.9.0',
    versionArgs: [],
    sources,
    cure: 'Run: get widget',
  });
  const resolve = (...sources) =>
    resolveTool(widget(...sources), { env, progress: (line) => lines.push(line) });
  const put = (path, content) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content, { mode: 0o755 });
  };

  for (const [name, content, version] of [
    ['takes the oldest allowed version from PATH', script('1.9.0'), '1.9.0'],
    ['compares versions as numbers', script('1.10.0'), '1.10.0'],
    ['passes over an older one on PATH', script('1.8.9'), '2.0.0'],
    ['passes over one that does not run', '#!/bin/sh\nexit 1\n', '2.0.0'],
  ]) {
    it(name, async () => {
      put('path/widget', content);
      const resolved = await resolve(release());
      assert.equal(resolved.version, version);
      assert.equal(await run(resolved.path, []), `widget v${version}\n`);
    });
  }

  it('downloads once, through redirects, and shows progress', async () => {
    const first = await resolve(release({ url: `${base}/moved` }));
    assert.deepEqual(await resolve(release()), first);
    assert.deepEqual(requests, ['/moved', '/widget']);
    assert.deepEqual(lines, ["Getting widget 2.0.0 from its makers' release", '  widget: 100%']);
  });

  it('takes the program out of an archive', async () => {
    put('widget-2/widget', RELEASED);
    const archive = (files['/widget'] = execFileSync('tar', ['-czf', '-', '-C', root, 'widget-2']));
    const { path } = await resolve(release({ sha256: sha256(archive), member: 'widget-2/widget' }));
    assert.equal(readFileSync(path, 'utf8'), RELEASED);
  });

  it('checks against a published checksum', async () => {
    const source = release({ sha256: { url: `${base}/sum` } });
    files['/sum'] = sha256('another');
    await assert.rejects(resolve(source), /has the SHA-256/);
    files['/sum'] = `${sha256(RELEASED).toUpperCase()}  widget\r\n`;
    assert.equal((await resolve(source)).version, '2.0.0');
  });

  for (const [name, asset, message] of [
    ['a wrong checksum', () => ({ sha256: sha256('another') }), /has the SHA-256 \w{64}, not \w{64}/],
    ['a missing file', () => ({ url: `${base}/gone` }), /gone answered 404/],
    ['a download that is cut short', () => ({ url: `${base}/cut` }), /Cannot get widget/],
    ['a checksum file without a checksum', () => ({ sha256: { url: `${base}/widget` } }), /holds no SHA-256/],
  ] as const) {
    it(`keeps nothing after ${name}`, async () => {
      await assert.rejects(resolve(release(asset())), message);
      assert.deepEqual(readdirSync(join(root, 'cache/tools')), []);
    });
  }

  it('does not trust what an interrupted install left', async () => {
    put(`cache/tools/${release().id}/bin/widget`, 'half');
    assert.equal(readFileSync((await resolve(release())).path, 'utf8'), RELEASED);
  });

  it('goes on to the release when a package manager fails', async () => {
    put('path/go', '#!/bin/sh\nexit 1\n');
    assert.equal(
      (await resolve(fromGo('widget', 'example.invalid/widget', '3.0.0'), release())).version,
      '2.0.0',
    );
  });

  it('names everything that it tried, and the cure', async () => {
    put('path/go', '#!/bin/sh\necho too old >&2; exit 1\n');
    await assert.rejects(
      resolve(fromConda('widget', '2.0.0'), fromGo('widget', 'example.invalid/widget', '2.0.0')),
      {
        message: [
          'Cannot get widget.',
          '  on PATH: no widget of version 1.9.0 or later',
          '  from conda-forge: none of micromamba, mamba, conda is on PATH',
          '  by building it with Go: go get failed: too old',
          'Run: get widget',
        ].join('\n'),
      },
    );
  });

  it('installs once when several processes ask at once', async () => {
    const program = `
      import { fromRelease } from '${new URL('release.ts', import.meta.url)}';
      import { resolveTool } from '${new URL('resolve.ts', import.meta.url)}';
      const sources = [fromRelease('widget', '2.0.0', { url: '${base}/widget', sha256: '${sha256(RELEASED)}' })];
      console.log((await resolveTool({ name: 'widget', sources }, { progress: console.log })).path);`;
    // The download is held up until the other process is seen to wait for it.
    let seenWaiting;
    const waiting = new Promise((resolve) => (seenWaiting = resolve));
    const [answer] = server.listeners('request');
    server.removeAllListeners('request').on('request', (...args) => waiting.then(() => answer(...args)));
    const outputs = await Promise.all(
      [1, 2].map(async () => {
        let last;
        const onLine = (line) => (last = line).startsWith('Waiting') && seenWaiting();
        await new Child(process.execPath, ['--import=tsx', '--input-type=module', '-e', program], {
          env,
          onLine,
        }).exited;
        return readFileSync(last, 'utf8');
      }),
    );
    assert.deepEqual(outputs, [RELEASED, RELEASED]);
    assert.deepEqual(requests, ['/widget']);
  });

  it('links to the real program when the folder of links is on PATH', async () => {
    const first = await resolve(release());
    env.PATH = await linkTools({ widget: first }, env);
    await linkTools({ widget: await resolve(release()) }, env);
    assert.equal(readlinkSync(join(env.PATH, 'widget')), first.path);
  });

  it('links to the real program when a link to our link is on PATH', async () => {
    const first = await resolve(release());
    const link = join(await linkTools({ widget: first }, env), 'widget');
    env.PATH = mkdtempSync(join(env.SNUG_CACHE_DIR, 'mine-'));
    symlinkSync(link, join(env.PATH, 'widget'));
    await linkTools({ widget: await resolve(release()) }, env);
    assert.equal(readlinkSync(link), realpathSync(first.path));
  });
});
