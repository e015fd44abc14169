import type { Command } from './syntax/index.ts';

/** Each name is a file in `commands/`. */
export const COMMAND_SUMMARIES: Record<string, string> = {
  up: 'Run Snug on this machine, beside a kwok cluster or with one of its own',
  explain: 'Show how a VPA got its numbers, and what happens to each pod',
  report: 'Compare requests with recommendations, and price the waste',
  dashboard: 'Serve a live web page of the cluster',
  doctor: 'Check an installation, and give the cure for each finding',
  enroll: 'Give each workload of a namespace a VPA in mode Off',
  usage: 'Set the simulated usage of a workload on kwok nodes',
  replay: 'Run recorded usage through the decisions, without a cluster',
  install: 'Create or update the CRDs',
  uninstall: 'Remove the webhook, and keep the VPAs',
  recommender: 'Turn usage into recommendations',
  updater: 'Evict or resize pods whose requests have drifted',
  admission: 'Size new pods, and validate VPAs',
  nodes: 'Grow and shrink node groups',
  kubelet: 'Play out resizes and OOM kills on kwok nodes',
  tools: 'Fetch the programs for a local cluster, and print their folder',
  completion: 'Print a completion script for a shell',
};

/** The commands that run for as long as a cluster does. */
export const ROLES: readonly string[] = ['recommender', 'updater', 'admission', 'nodes'];

export async function loadCommand(name: string): Promise<Command> {
  const module = (await import(`./commands/${name}.ts`)) as { default: Command };
  return module.default;
}
