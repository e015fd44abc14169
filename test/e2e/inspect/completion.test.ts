import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { FETCH_TOOLS_TIMEOUT_MS, isolatedEnv, repositoryPath, SNUG, tool } from '../../support/index.ts';

// Each prints the candidates for the line in $LINE, one a line.
const DRIVERS = {
  bash: `source <(snug completion bash); COMP_LINE=$LINE COMP_POINT=\${#LINE}; _snug; printf '%s\\n' "\${COMPREPLY[@]}"`,
  zsh: `compdef() {}; compset() {}; _describe() { print -l -- "\${(@)\${(@P)2}%%:*}" }; source <(snug completion zsh)
        words=("\${(@s: :)LINE}"); CURRENT=$#words; _snug`,
  fish: `snug completion fish | source; complete -C "$LINE" | cut -f1 | cut -d= -f2`,
};

describe('shell completion', () => {
  let bin;
  before(() => {
    bin = mkdtempSync(join(tmpdir(), 'snug-completion-'));
    for (const [name, target] of [
      ['snug', SNUG],
      ['kubectl-snug', SNUG],
      ['kubectl_complete-snug', repositoryPath('dist', 'complete.js')],
    ]) {
      symlinkSync(target, join(bin, name));
    }
    writeFileSync(
      join(bin, 'kubeconfig'),
      JSON.stringify({
        'current-context': 'lab',
        clusters: [{ name: 'c', cluster: { server: 'https://127.0.0.1:1' } }],
        contexts: ['lab', 'prod'].map((name) => ({ name, context: { cluster: 'c' } })),
      }),
    );
  });
  after(() => rmSync(bin, { recursive: true }));

  function linesOf(program, args, LINE = '') {
    const env = isolatedEnv({
      PATH: bin + delimiter + process.env.PATH,
      HOME: bin,
      KUBECONFIG: join(bin, 'kubeconfig'),
      LINE,
    });
    return execFileSync(program, args, { env, encoding: 'utf8', stdio: 'pipe' }).split('\n').filter(Boolean);
  }

  for (const [shell, driver] of Object.entries(DRIVERS)) {
    it(`completes commands, flags and values in ${shell}`, function () {
      if (spawnSync(shell, ['--version']).error) {
        console.log(`      ${shell} is not installed`);
        this.skip();
      }
      for (const [line, candidates] of [
        ['snug ex', ['explain']],
        ['snug report --cpu-p', ['--cpu-price']],
        ['snug report -A -o ', ['csv', 'json', 'markdown', 'table', 'yaml']],
        ['snug report --output=m', ['markdown']],
        ['snug explain --context p', ['prod']],
        ['snug explain ', []],
      ]) {
        assert.deepEqual(linesOf(shell, ['-c', driver], line).sort(), candidates, line);
      }
    });
  }

  it('runs and completes as a kubectl plugin', async function () {
    this.timeout(FETCH_TOOLS_TIMEOUT_MS);
    const kubectl = await tool('kubectl');
    assert.match(linesOf(kubectl, ['snug', '--version'])[0], /^\d+\.\d+\.\d+/);
    assert.deepEqual(linesOf(kubectl, ['__complete', 'snug', 'report', '-o', 'c']), ['csv', ':4']);
  });
});
