import assert from 'node:assert/strict';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Child, eventually, isolatedEnv, repositoryPath, run } from '../../support/index.ts';

const PATIENTLY = { timeoutMs: 180_000, intervalMs: 1000 };

const transcript = [
  ...readFileSync(repositoryPath('README.md'), 'utf8').matchAll(/^```console\n(.*?)^```/gms),
]
  .flatMap(([, block]) => block.split(/^\$ /m).slice(1))
  .map((entry) => entry.trim().split('\n'))
  .map(([command, ...output]) => ({ command, output: output.join('\n') }));

/** Without what differs from run to run: pod names, ages and the widths of columns. */
const steady = (text) =>
  text
    .replaceAll(/nginx-\w+-\w+/g, 'POD')
    .replaceAll(/ (\d+[ms])+$/gm, ' AGE')
    .replaceAll(/\s+/g, ' ')
    .trim();

function patternOf(output) {
  const parts = output.split(/^\.\.\.$/m).map((part) => steady(part).replaceAll(/[^\w ]/g, '\\$&'));
  return new RegExp(`^${parts.join('.*')}$`);
}

describe("the README's commands", function () {
  this.timeout(300_000);
  const lines = [];
  let checkout, lab, exportLine;

  before('npm start', async () => {
    // In a copy, because it builds dist/ anew, which other test files are running.
    checkout = mkdtempSync(join(tmpdir(), 'snug-readme-'));
    for (const name of [
      'package.json',
      'package-lock.json',
      'tsconfig.json',
      'scripts',
      'packages',
      'deploy',
    ]) {
      cpSync(repositoryPath(name), join(checkout, name), { recursive: true });
    }
    symlinkSync(repositoryPath('node_modules'), join(checkout, 'node_modules'));
    utimesSync(join(checkout, 'package-lock.json'), 0, 0);

    lab = new Child('npm', ['start'], {
      cwd: checkout,
      env: isolatedEnv(),
      onLine: (line) => lines.push(line),
    });
    exportLine = await eventually(
      () => lines.find((line) => /^ *export /.test(line)) ?? assert.fail(lines.join('\n')),
      PATIENTLY,
    );
    // A reader takes longer over the first output than the idle pods take to be replaced.
    await eventually(
      async () => assert.equal(await shell('kubectl get pods -o jsonpath={..spec..requests.cpu}'), '25m 25m'),
      PATIENTLY,
    );
  });

  after('Ctrl-C', async () => {
    if (lab?.running) process.kill(-lab.pid, 'SIGINT');
    await lab?.exited;
    rmSync(checkout, { recursive: true });
  });

  const shell = (command) => run('sh', ['-c', `${exportLine}; ${command}`], { env: isolatedEnv() });

  it('are there to be run', () => assert.ok(transcript.length >= 4));

  for (const { command, output } of transcript) {
    it(command, () =>
      eventually(async () => assert.match(steady(await shell(command)), patternOf(output)), PATIENTLY),
    );
  }

  it("go on working after the lab's scheduler has died", async () => {
    process.kill(
      Number(await shell('cat "$(dirname "$KUBECONFIG")"/clusters/*/pids/kube-scheduler.pid')),
      'SIGKILL',
    );
    await shell(
      'kubectl scale deployment/nginx --replicas=3 && kubectl rollout status deployment/nginx --timeout=2m',
    );
    await eventually(() => lines.includes("Started the lab's kube-scheduler again"));
  });
});
