// Writes kustomize's workloads from the chart's templates. Run it after changing those; it needs helm on PATH.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('../deploy', import.meta.url)));
const templates = ['deployments', 'webhook', 'services', 'redis'].map(
  (name) => `--show-only=templates/${name}.yaml`,
);
const options = ['--namespace=kube-system', '--set=redis.passwordSecret=snug-redis', ...templates];
const rendered = execFileSync('helm', ['template', 'snug', '.', ...options], { encoding: 'utf8' });
const header =
  '# Generated from ../templates by scripts/render-workloads.js. Change it with a kustomize overlay.\n';
writeFileSync('workloads/snug.yaml', header + rendered.replace(/^(# Source: .*)?\n/gm, ''));
