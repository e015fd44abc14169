// Writes kustomize's workloads from the chart's templates. Run it after changing those; it needs helm on PATH.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const HELM_TEMPLATE = [
  'template',
  'snug',
  '.',
  '--namespace=kube-system',
  '--set=redis.passwordSecret=snug-redis',
];
const HEADER =
  '# Generated from ../templates by scripts/render-workloads.js. Change it with a kustomize overlay.\n';

process.chdir(fileURLToPath(new URL('../deploy', import.meta.url)));
for (const file of ['deployments.yaml', 'redis.yaml', 'services.yaml', 'webhook.yaml']) {
  const rendered = execFileSync('helm', [...HELM_TEMPLATE, `--show-only=templates/${file}`], {
    encoding: 'utf8',
  });
  writeFileSync(`workloads/${file}`, HEADER + rendered.replace(/^(# Source: .*)?\n/gm, ''));
}
