import assert from 'node:assert/strict';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { resolveTools, LAB_TOOL_NAMES } from '@snug/lab/tools';
import {
  eventually,
  FETCH_TOOLS_TIMEOUT_MS,
  isolatedEnv,
  repositoryPath,
  run,
  SnugProcess,
} from '../../support/index.ts';

const NPM_FLAGS = ['--prefer-offline', '--no-audit', '--no-fund'];
const START_TIMEOUT_MS = 180_000;

describe('an installed snug', function () {
  this.timeout(FETCH_TOOLS_TIMEOUT_MS);
  const root = mkdtempSync(join(tmpdir(), 'snug-install-'));
  const folder = (name) => (mkdirSync(join(root, name), { recursive: true }), join(root, name));
  // As from a user's shell, not from inside `npm test` or a git hook.
  const env = Object.fromEntries(
    Object.entries(isolatedEnv()).filter(([name]) => !/^(npm_|GIT_)/.test(name)),
  );
  let gitUrl, tarball, lab;

  // The working tree is copied, because a build in the checkout would pull dist/ from under other tests.
  before(async () => {
    const cwd = folder('source');
    const files = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
      cwd: repositoryPath(),
    });
    for (const file of files.split('\0').filter((name) => name && existsSync(repositoryPath(name)))) {
      cpSync(repositoryPath(file), join(cwd, file));
    }
    const identity = [
      '-c',
      'user.name=Snug',
      '-c',
      'user.email=snug@example.invalid',
      '-c',
      'commit.gpgsign=false',
    ];
    for (const args of [
      ['init'],
      ['add', '--all'],
      [...identity, 'commit', '--no-verify', '--message=Snug'],
    ]) {
      await run('git', args, { cwd, env });
    }
    gitUrl = `git+file://${cwd}`;
    const packed = await run('npm', ['pack', '--silent', ...NPM_FLAGS, gitUrl], { cwd: root, env });
    tarball = join(root, packed.trim().split('\n').at(-1));
    await run('tar', ['-xzf', tarball], { cwd: root });
    await resolveTools(LAB_TOOL_NAMES);
  });
  afterEach(async function () {
    if (lab && this.currentTest.state === 'failed') console.log(lab.tail);
    await lab?.stop();
    lab = undefined;
  });
  after(() => rmSync(root, { recursive: true, force: true }));

  async function install(name, source, scope: 'global' | 'local') {
    const cwd = folder(name);
    writeFileSync(join(cwd, 'package.json'), '{}');
    const where = scope === 'global' ? ['--global', `--prefix=${cwd}`] : [];
    await run('npm', ['install', ...where, ...NPM_FLAGS, source], { cwd, env });
    return join(cwd, scope === 'global' ? 'bin' : 'node_modules/.bin', 'snug');
  }

  /** The same files run the same lab, so this spares a further cluster. */
  async function assertHoldsTheTarball(program) {
    const installed = join(realpathSync(program), '../..');
    assert.equal(await run('diff', ['-rq', join(root, 'package'), installed]), '');
    assert.match(await run(program, ['up', '--help'], { env, cwd: tmpdir() }), /--lab/);
  }

  /** Starts `snug up --lab`, and gives the means to run the lines that it prints. */
  async function startLab(program) {
    const [HOME, TMPDIR] = [folder('home'), folder('tmp')];
    const { folder: links } = JSON.parse(await run(program, ['tools', '--json', 'kubectl'], { env }));
    const own = { HOME, TMPDIR, SNUG_CACHE_DIR: join(links, '..'), KUBECONFIG: undefined };
    lab = new SnugProcess(['up', '--lab'], own, { program, cwd: HOME });
    await lab.waitForLine(/^ {2}snug explain/, START_TIMEOUT_MS);
    const printed = (start) => lab.lines.find((line) => line.startsWith(`  ${start}`));
    const type = (start) =>
      run('sh', ['-c', `${printed('export')}\n${printed(start)}`], {
        env: { ...env, HOME: folder('typist') },
      });
    const bothPodsHave = (pattern) =>
      eventually(
        async () => {
          const table = await type('kubectl get pods');
          assert.deepEqual(
            table
              .trim()
              .split('\n')
              .slice(1)
              .map((row) => pattern.test(row)),
            [true, true],
            table,
          );
        },
        { timeoutMs: START_TIMEOUT_MS, intervalMs: 1000 },
      );
    return { type, bothPodsHave };
  }

  async function processesUnder(pid): Promise<string[]> {
    const rows = (await run('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args=']))
      .split('\n')
      .map((row) => row.trim().split(/\s+/));
    // The cluster's programs are detached, but they run from its folder.
    return rows
      .filter(([, parent, program]) => parent === String(pid) || program?.startsWith(root))
      .map(([id]) => id);
  }

  async function assertNothingIsLeft(pids) {
    const alive = await run('ps', ['-o', 'stat=,args=', '-p', pids.join()]).catch(() => '');
    assert.deepEqual(
      alive.split('\n').filter((row) => /^\s*[^Z\s]/.test(row)),
      [],
    );
    assert.deepEqual([readdirSync(folder('tmp')), readdirSync(folder('home'))], [[], []]);
  }

  it('from a tarball sizes the example, listens on loopback only, and leaves nothing after Ctrl-C', async () => {
    const { type, bothPodsHave } = await startLab(await install('tarball-local', tarball, 'local'));
    assert.match(lab.output, /time scale 1440, a day a minute/);
    await bothPodsHave(/cpu:25m memory:250Mi/);
    assert.match(await type('kubectl get vpa'), /nginx +Auto +25m +250Mi +True/);
    await type('kubectl annotate');
    await eventually(async () => assert.match(await type('kubectl get vpa'), / 476450463 /));
    assert.match(await type('snug explain'), /nginx/);
    const [, dashboard] = await lab.waitForLine(/^ {2}dashboard +(\S+)/);
    assert.match(await (await fetch(dashboard)).text(), /<title>/);

    const pids = await processesUnder(lab.pid);
    if (process.platform === 'linux') {
      const listeners = (await run('ss', ['-Hltnp']))
        .split('\n')
        .filter((row) => pids.some((id) => row.includes(`pid=${id},`)));
      assert.ok(listeners.length >= 10, listeners.join('\n'));
      assert.deepEqual(
        listeners.filter((row) => !/ 127\.0\.0\.1:\d+ /.test(row)),
        [],
      );
    }
    lab.signal('SIGINT');
    assert.equal((await lab.exited).code, 0);
    await eventually(() => assertNothingIsLeft(pids));
  });

  it('from git, globally, sizes the example, and leaves nothing even after kill -9', async () => {
    const { bothPodsHave } = await startLab(await install('git-global', gitUrl, 'global'));
    await bothPodsHave(/cpu:25m memory:250Mi/);
    const pids = await processesUnder(lab.pid);
    assert.ok(pids.length >= 10);
    await lab.kill();
    await eventually(() => assertNothingIsLeft(pids));
  });

  it('from git, not globally, is the package that the tarball holds', async () => {
    await assertHoldsTheTarball(await install('git-local', gitUrl, 'local'));
  });

  it('from a tarball, globally, also answers to kubectl-snug', async () => {
    const program = await install('tarball-global', tarball, 'global');
    await assertHoldsTheTarball(program);
    assert.match(await run(join(program, '../kubectl-snug'), ['up', '--help'], { env }), /--lab/);
  });

  it('names the libraries inside it, with their licences', () => {
    const notices = readFileSync(join(root, 'package/dist/THIRD-PARTY.txt'), 'utf8');
    for (const name of ['@kubernetes/client-node', 'bullmq', 'uplot']) {
      assert.match(notices, new RegExp(`^=== ${name}@\\d\\S+ \\(.+\\)\\n\\n(?!===)`, 'm'));
    }
    assert.doesNotMatch(notices, /^=== (@snug\/|esbuild@)/m);
  });
});
